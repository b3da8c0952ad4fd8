package planner

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestAFaultNamesItsKey(t *testing.T) {
	for want, spoil := range map[string]func(*Config){
		`schedule: "TZ=UTC"`:             func(c *Config) { c.Schedule = "TZ=UTC" },
		`schedule: ""`:                   func(c *Config) { c.Schedule = "" },
		"never comes":                    func(c *Config) { c.Schedule = "0 0 30 2 *" },
		"Mars/Olympus":                   func(c *Config) { c.Schedule = "TZ=Mars/Olympus * * * * *" },
		"solve_time is 0s":               func(c *Config) { c.SolveTime = 0 },
		"keep_cycles is 0":               func(c *Config) { c.KeepCycles = 0 },
		"policy: slot is 0s":             func(c *Config) { c.Policy.Slot = 0 },
		"policy.classes.batch: value is": func(c *Config) { c.Policy.Classes["batch"] = model.Class{Value: -1} },
		"default_class: unknown class":   func(c *Config) { c.DefaultClass = "bach" },
		"gpu_types.h100.speed is NaN":    func(c *Config) { c.GPUTypes = map[string]model.GPUType{"h100": {Speed: math.NaN()}} },
		"sites.fra.gb_per_hour is -1":    func(c *Config) { c.Sites = map[string]model.Copy{"fra": {GBPerHour: -1}} },
		"cloud.aws.per_gpu_hour":         func(c *Config) { c.Cloud = map[string]model.Rent{"aws": {Spot: true}} },
		"datasets.laion.sites":           func(c *Config) { c.Datasets = map[string]model.Dataset{"laion": {GB: 1}} },
		"blocks[0].duration":             func(c *Config) { c.Blocks = []RecurringBlock{{Pool: "p", Schedule: "@daily"}} },
		"blocks[0].nodes":                func(c *Config) { c.Blocks = []RecurringBlock{{Nodes: []string{"gpu[1-"}}} },
		"rules[1].class":                 func(c *Config) { c.Rules = []Rule{{}, {Class: "vip"}} },
		`rules[0].tags: deadline "soon"`: func(c *Config) { c.Rules = []Rule{{Tags: map[string]string{"deadline": "soon"}}} },
		"rules[0].tags.checkpoint":       func(c *Config) { c.Rules = []Rule{{Tags: map[string]string{"checkpoint": "USR1"}}} },
	} {
		config := DefaultConfig()
		spoil(&config)
		assert.ErrorContains(t, config.Validate(), want)
	}
}

func TestCatalogueOverridesAndUnknownTypes(t *testing.T) {
	config := DefaultConfig()
	config.GPUTypes = map[string]model.GPUType{"h100": {Speed: 3}, "gaudi2": {Speed: 1.2, MemoryGB: 96}}
	s := snapshotOf(t, config, newLab("c").pool("h", "nvidia_h100", 1).pool("g", "gaudi2", 1).pool("x", "x9", 1))
	assert.Equal(t, map[string]model.GPUType{"nvidia_h100": {MemoryGB: 80, Speed: 3}, "gaudi2": {MemoryGB: 96, Speed: 1.2}, "x9": {Speed: 1}}, s.GPUTypes)
	assert.Regexp(t, `^GPU type "x9" .*gpu_types$`, s.warnings)
}
