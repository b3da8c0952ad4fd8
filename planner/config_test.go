package planner

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func TestScheduleIsInUTCUnlessItNamesAZone(t *testing.T) {
	tokyo := nine.In(time.FixedZone("", 9*3600))
	for line, after := range map[string]time.Duration{"0 12 * * *": 3 * hour, "TZ=Europe/Oslo\t0 12 * * *": 2 * hour, "@every 10m": 10 * minute} {
		schedule, err := parseSchedule(line)
		require.NoError(t, err)
		assert.Equal(t, after, schedule.Next(tokyo).Sub(nine), line)
	}
}

func TestCatalogueKnowsClustersSpellings(t *testing.T) {
	for word, want := range map[string][2]float64{
		"a100": {80, 1}, "A100-40": {40, 0.9}, "a100-sxm4-40gb": {40, 0.9}, "a100_80gb_pcie": {80, 1}, "a10040gb": {40, 0.9},
		"nvidia_h100_80gb_hbm3": {80, 2.2}, "NVIDIA-H100-NVL-94GB": {94, 2.2}, "h200": {141, 2.5}, "gh200": {96, 2.4}, "B200": {180, 4},
		"nvidia_gh200_480gb": {96, 2.4}, "nvidia_gh200_120gb": {96, 2.4}, "amd_instinct_mi300x": {192, 2.3}, "MI250X": {128, 1.1},
		"teslav100-sxm2-16gb": {16, 0.4}, "a10g": {24, 0.35}, "l40s": {48, 0.8}, "l40": {48, 0.6}, "l4": {24, 0.25}, "rtx_a6000": {48, 0.5},
		"rtx_a4000": {0, 1}, "a1000": {0, 1}, "rtx_a400": {0, 1}, "a100_1g.10gb": {0, 1}, "gpu": {0, 1},
	} {
		g := lookUpGPU(word, nil)
		assert.Equal(t, want, [2]float64{g.MemoryGB, g.Speed}, word)
		assert.Equal(t, want[0] > 0, g.known, word)
	}
}

func TestCatalogueOverridesAndUnknownTypes(t *testing.T) {
	config := DefaultConfig()
	config.GPUTypes = map[string]model.GPUType{"h100": {Speed: 3}, "gaudi2": {Speed: 1.2, MemoryGB: 96}}
	s := snapshotOf(t, config, newLab("c").pool("h", "nvidia_h100", 1).pool("g", "gaudi2", 1).pool("x", "x9", 1))
	assert.Equal(t, map[string]model.GPUType{"nvidia_h100": {MemoryGB: 80, Speed: 3}, "gaudi2": {MemoryGB: 96, Speed: 1.2}, "x9": {Speed: 1}}, s.GPUTypes)
	assert.Regexp(t, `^GPU type "x9" .*gpu_types$`, s.warnings)
}
