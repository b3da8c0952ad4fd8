package settings

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"dayahead/internal/hostlist"
	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/tag"
	"dayahead/planner/internal/times"
)

// configCheck collects all that is wrong with a configuration.
type configCheck struct {
	*Config
	faults []error
}

// Validate returns an error that names the key and the cause of each fault.
func (c *Config) Validate() error {
	v := configCheck{Config: c}
	_, err := ParseSchedule(c.Schedule)
	v.add("schedule", err)
	v.need(c.ReadTimeout > 0, "read_timeout", "is %s; it must be positive, such as 5m", c.ReadTimeout)
	v.need(c.SolveTime > 0 || c.SolveTime == 0 && c.Iterations > 0, "solve_time", "is %s; it must be positive, such as 12s", c.SolveTime)
	v.amount("iterations", float64(c.Iterations))
	v.need(c.Threads >= 0 && c.Threads <= 1024, "threads", "is %d; it must be from 1 to 1024, or 0 for all cores", c.Threads)
	v.need(c.History >= 0, "history", "is %s; it must not be negative", c.History)
	v.need(c.Ageing >= 0, "ageing", "is %s; it must not be negative", c.Ageing)
	v.need(c.Patience >= 0, "patience", "is %s; it must not be negative", c.Patience)
	v.need(c.KeepCycles > 0, "keep_cycles", "is %d; it must be at least 1", c.KeepCycles)
	v.need(c.Tick >= model.Duration(time.Second), "tick", "is %s; it must be a second or more, such as 1m", c.Tick)
	v.amount("pause_threshold", c.PauseThreshold)
	v.amount("pause_threshold_per_gpu", c.PauseThresholdPerGPU)
	v.need(c.IdleShare >= 0 && c.IdleShare <= 1, "idle_share", "is %g; it must be from 0 to 1", c.IdleShare)
	v.limits()
	v.sharing()
	v.steering()
	v.policy()
	v.add("default_class", c.knownClass(c.DefaultClass))
	v.prices()
	v.faults = append(v.faults, c.Copy.Validate())
	for i, block := range c.Blocks {
		v.block(fmt.Sprintf("blocks[%d]", i), block)
	}
	for i := range c.Rules {
		v.rule(fmt.Sprintf("rules[%d]", i), &c.Rules[i])
	}
	return errors.Join(v.faults...)
}

func (c *Config) knownClass(name string) error {
	if _, ok := c.Policy.Classes[name]; !ok {
		return fmt.Errorf("unknown class %q; known are %s", name, strings.Join(slices.Sorted(maps.Keys(c.Policy.Classes)), ", "))
	}
	return nil
}

func (v *configCheck) add(key string, err error) {
	if err != nil {
		v.faults = append(v.faults, fmt.Errorf("%s: %w", key, err))
	}
}

func (v *configCheck) need(ok bool, key, format string, args ...any) {
	if !ok {
		v.faults = append(v.faults, errors.New(key+" "+fmt.Sprintf(format, args...)))
	}
}

func (v *configCheck) amount(key string, x float64) {
	v.need(x >= 0 && x <= 1e12, key, "is %g; it must not be negative or above 1e12", x)
}

// rate allows zero, which keeps the default.
func (v *configCheck) rate(key string, x float64) {
	v.need(x == 0 || x >= 1e-3 && x <= 1e12, key, "is %g; it must be positive (at least 0.001)", x)
}

func (v *configCheck) steering() {
	// That leaves room for a pause with the start that it serves.
	const fewestCalls = 20
	v.need(v.CallsPerCycle == 0 || v.CallsPerCycle >= fewestCalls, "calls_per_cycle", "is %d; it must be at least %d, or 0 for no cap", v.CallsPerCycle, fewestCalls)
	v.amount("most_refusals", float64(v.MostRefusals))
	v.need(v.DeadManDelay > 0, "dead_man_delay", "is %s; it must be positive, such as 30m", v.DeadManDelay)
	v.need(v.MostAdvice > 0, "most_advice", "is %d; it must be at least 1", v.MostAdvice)
	v.need(v.AdviceLasts > 0, "advice_lasts", "is %s; it must be positive, such as 1h", v.AdviceLasts)
	v.need(v.KeepJournal > 0, "keep_journal", "is %s; it must be positive, such as 720h", v.KeepJournal)
}

// CheckDeadManDelay says why a dead-man switch would run although Dayahead does, if it would.
func (c *Config) CheckDeadManDelay() error {
	step := c.Tick
	if c.Iterations == 0 {
		step += c.SolveTime
	}
	if c.DeadManDelay < 2*step {
		return fmt.Errorf("dead_man_delay is %s; it must be at least %s, twice tick and solve_time together", c.DeadManDelay, 2*step)
	}
	return nil
}

func (v *configCheck) policy() {
	if err := v.Policy.Validate(); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			if class, ok := strings.CutPrefix(line, "class "); ok {
				line = "policy.classes." + class
			}
			v.faults = append(v.faults, errors.New(line))
		}
	}
}

func (v *configCheck) prices() {
	for _, name := range slices.Sorted(maps.Keys(v.GPUTypes)) {
		v.amount("gpu_types."+name+".memory_gb", v.GPUTypes[name].MemoryGB)
		v.rate("gpu_types."+name+".speed", v.GPUTypes[name].Speed)
	}
	for _, name := range slices.Sorted(maps.Keys(v.Sites)) {
		v.rate("sites."+name+".gb_per_hour", v.Sites[name].GBPerHour)
		v.amount("sites."+name+".cost_per_gb", v.Sites[name].CostPerGB)
	}
	for _, name := range slices.Sorted(maps.Keys(v.Cloud)) {
		key, rent := "cloud."+name, v.Cloud[name]
		v.amount(key+".per_gpu_hour", rent.PerGPUHour)
		v.need(rent.PerGPUHour != 0, key+".per_gpu_hour", "is missing; give the price of one GPU for one hour")
		v.need(rent.LeadTime >= 0, key+".lead_time", "is %s; it must not be negative", rent.LeadTime)
	}
	for _, name := range slices.Sorted(maps.Keys(v.Datasets)) {
		key, data := "datasets."+name, v.Datasets[name]
		v.amount(key+".gb", data.GB)
		v.need(len(data.Sites) > 0, key+".sites", "is missing; list the sites that hold the data")
		v.need(len(data.Arriving) == 0, key+".arriving", "is for clusters to report; leave it out")
	}
}

func (v *configCheck) block(key string, b RecurringBlock) {
	v.need(b.Pool != "" || len(b.Nodes) > 0, key, "names no nodes; give pool or nodes")
	v.patterns(key+".nodes", b.Nodes)
	v.need(b.GPUs >= 0 && b.GPUs <= observed.MostGPUsPerNode, key+".gpus", "is %d; it must be from 0 to %d", b.GPUs, observed.MostGPUsPerNode)
	v.need(!b.Kills || b.GPUs == 0, key+".kills", "takes whole nodes; leave out gpus")
	if b.Schedule == "" {
		v.need(b.Duration == 0, key+".schedule", "is missing; say when the block begins, or leave out duration")
		return
	}
	_, err := ParseSchedule(b.Schedule)
	v.add(key+".schedule", err)
	v.need(!strings.Contains(b.Schedule, "@every"), key+".schedule", `must name times of day, such as "0 8 * * *", not @every`)
	v.need(b.Duration >= model.Duration(time.Second) && b.Duration <= model.Duration(times.Year),
		key+".duration", "is %s; it must be from 1s to a year", b.Duration)
}

func (v *configCheck) rule(key string, r *Rule) {
	v.patterns(key+".clusters", r.Clusters)
	v.patterns(key+".accounts", r.Accounts)
	v.patterns(key+".qos", r.QOS)
	v.patterns(key+".queues", r.Queues)
	v.patterns(key+".users", r.Users)
	if r.Class != "" {
		v.add(key+".class", v.knownClass(r.Class))
	}
	for _, class := range r.MayClasses {
		v.add(key+".may_classes", v.knownClass(class))
	}
	given := tag.Values{}
	for _, name := range slices.Sorted(maps.Keys(r.Tags)) {
		v.add(key+".tags", given.Set(name, r.Tags[name]))
	}
	if given.Class != "" {
		v.add(key+".tags", v.knownClass(given.Class))
	}
	v.need(!given.Checkpoint, key+".tags.checkpoint", "is not allowed: a signal kills a job that does not expect it, so only the job's own tag permits one")
}

func (v *configCheck) patterns(key string, patterns []string) {
	for _, pattern := range patterns {
		v.add(key, hostlist.CheckPattern(pattern))
	}
}

func (v *configCheck) limits() {
	if rent := v.Limits.RentPerDay; rent != nil {
		v.amount("limits.rent_per_day", *rent)
	}
	if gpus := v.Limits.PausedGPUsPerHour; gpus != nil {
		v.need(*gpus >= 0 && *gpus <= math.MaxInt32, "limits.paused_gpus_per_hour", "is %d; it must be 0 or more", *gpus)
	}
	v.need(v.Limits.Protection >= 0, "limits.protection", "is %s; it must not be negative", v.Limits.Protection)
}
