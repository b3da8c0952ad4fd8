package solver

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"dayahead/model"
)

// scale bounds a random snapshot.
type scale struct {
	slots, sites, pools, racks, nodes, gpus, jobs int
	tiers                                         bool
}

var (
	enumerable = scale{slots: 5, sites: 2, pools: 1, racks: 2, nodes: 2, gpus: 2, jobs: 4}
	roomy      = scale{slots: 40, sites: 3, pools: 2, racks: 4, nodes: 9, gpus: 9, jobs: 40, tiers: true}
)

// dice draws the parts of a snapshot. Times fall between slots as often as on them.
type dice struct {
	t *rapid.T
	scale
	s     *model.Snapshot
	pools []model.Pool
	all   []string
}

func (d *dice) between(least, most int) int { return rapid.IntRange(least, most).Draw(d.t, "n") }
func (d *dice) oneIn(n int) bool            { return d.between(0, n-1) == n-1 }
func (d *dice) of(x ...float64) float64     { return rapid.SampledFrom(x).Draw(d.t, "x") }

func (d *dice) duration(slots int) model.Duration {
	return model.Duration(d.between(0, 2*slots)) * d.s.Policy.Slot / 2
}

// time is from a slot ago up to so many slots ahead.
func (d *dice) time(slots int) time.Time {
	return now.Add(time.Duration(d.duration(slots+1) - d.s.Policy.Slot))
}

func (d *dice) some(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(string) bool { return d.oneIn(3) })
}

func randomSnapshot(t *rapid.T, within scale) model.Snapshot {
	s := model.Snapshot{Version: 1, Now: now, GPUTypes: map[string]model.GPUType{
		"slow": {MemoryGB: 40, Speed: 0.7}, "plain": {MemoryGB: 80, Speed: 1}, "fast": {MemoryGB: 80, Speed: 2.2},
	}}
	d := &dice{t: t, scale: within, s: &s}
	d.slots = d.between(1, d.slots)
	d.policy()
	for i := range d.between(1, d.sites) {
		s.Sites = append(s.Sites, d.site(fmt.Sprint("site", i)))
	}
	s.NodeSets = map[string][]string{"some": d.some(d.all), "others": d.some(d.all)}
	for range d.between(0, 3) {
		b := model.Block{Nodes: d.some(d.some(d.all)), From: d.time(d.slots + 2), Kills: d.oneIn(3)}
		if b.Until = b.From.Add(time.Duration(d.duration(d.slots))); !b.Kills && d.oneIn(2) {
			b.GPUs = d.between(1, d.gpus)
		}
		s.Blocks = append(s.Blocks, b)
	}
	for i := range d.between(0, d.jobs) {
		s.Jobs = append(s.Jobs, d.job(fmt.Sprint("job", i)))
	}
	if d.oneIn(2) {
		d.shared()
	}
	if d.oneIn(2) {
		d.resources()
	}
	if d.oneIn(3) {
		d.rackRules()
	}
	if d.oneIn(3) {
		d.sharing()
	}
	return s
}

// shared adds caps, a budget and chains. A job comes only after earlier ones.
func (d *dice) shared() {
	s := d.s
	s.Caps = map[string]model.Cap{"quota": {GPUs: new(d.between(0, d.gpus*d.nodes*2))}, "throttle": {Jobs: new(d.between(1, 3))}}
	if d.oneIn(2) {
		s.Budget = model.Budget{Rent: new(d.of(6, 0, 60)), PausedGPUs: new(d.between(0, d.gpus*d.nodes))}
	}
	for i := range s.Blocks {
		s.Blocks[i].Caps = d.some(d.some([]string{"quota", "throttle"}))
	}
	for i := range s.Jobs {
		job := &s.Jobs[i]
		job.Caps = d.some(d.some([]string{"quota", "throttle"}))
		for job.Running == nil && i > 0 && len(job.After) < 2 && d.oneIn(3) {
			job.After = append(job.After, s.Jobs[d.between(0, i-1)].ID)
		}
	}
}

// resources gives the nodes CPUs and memory, which jobs and occupants take. Some nodes differ from their pool.
func (d *dice) resources() {
	amounts := func(least int) model.Resources {
		r := model.Resources{}
		for _, name := range d.some([]string{model.MilliCPUs, model.MemoryMB}) {
			r[name] = int64(d.between(least, least+5))
		}
		return r
	}
	for _, site := range d.s.Sites {
		for i := range site.Pools {
			pool := &site.Pools[i]
			pool.Resources, pool.NodeResources = amounts(3), map[string]model.Resources{}
			for _, node := range d.some(d.some(nodesOf(*pool))) {
				pool.NodeResources[node] = amounts(1)
			}
		}
	}
	for i := range d.s.Jobs {
		job := &d.s.Jobs[i]
		if job.Needs = amounts(model.AllOfIt); job.Running != nil && d.oneIn(3) {
			job.Running.Resources = map[string]model.Resources{job.Running.Nodes[0]: amounts(model.AllOfIt)}
		}
	}
	for range d.between(0, 2) {
		d.occupant().Resources = amounts(model.AllOfIt)
	}
}

func (d *dice) occupant() *model.Occupant {
	o := model.Occupant{Nodes: d.some(d.some(d.all)), From: d.time(d.slots)}
	o.Until = o.From.Add(time.Duration(d.duration(d.slots)))
	d.s.Occupants = append(d.s.Occupants, o)
	return &d.s.Occupants[len(d.s.Occupants)-1]
}

// rackRules gives jobs segments, whole racks and limits on racks in single pools.
func (d *dice) rackRules() {
	for i := range d.s.Jobs {
		job := &d.s.Jobs[i]
		job.RackRules = map[string]model.RackRule{}
		for _, pool := range d.pools {
			rule := model.RackRule{MaxRacks: d.between(0, 3), WholeRacks: d.oneIn(4)}
			if segment := d.between(1, 4); job.Nodes%segment == 0 {
				rule.Segment = segment
			}
			job.RackRules[pool.Name] = rule
		}
	}
	if d.oneIn(4) {
		d.occupant().WholeRacks = d.oneIn(2)
	}
}

// sharing adds budgets, minimum runtimes and headroom. Where a plan need not be enumerated, it also adds
// drains, preemptions, and those of some bookings that can hold.
func (d *dice) sharing() {
	s := d.s
	s.Headroom = &model.Headroom{Nodes: d.some(d.some(d.all)), Limit: d.duration(d.slots)}
	for i := range s.Jobs {
		job := &s.Jobs[i]
		if job.MinRuntime, job.Charge = d.duration(3), model.Charged; job.Deadline.IsZero() && d.oneIn(2) {
			job.Charge = model.Free
		}
		if job.Running != nil {
			job.Running.Since = now.Add(-time.Duration(d.duration(2)))
		}
	}
	if !d.tiers {
		return
	}
	for i := range s.Blocks {
		s.Blocks[i].Drain = d.oneIn(2)
	}
	slot := func(most int) time.Time {
		return now.Add(time.Duration(d.between(0, most)) * time.Duration(s.Policy.Slot))
	}
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Running != nil && d.oneIn(4) {
			job.Preempted = &model.Preempted{By: "another", At: slot(d.slots + 2)}
		}
	}
	for i := range s.Jobs {
		job, b, pool := &s.Jobs[i], new(model.Booking), d.pools[d.between(0, len(d.pools)-1)]
		if job.Running != nil {
			b.Pause = slot(3)
		}
		if nodes := nodesOf(pool); job.Nodes <= len(nodes) && d.oneIn(2) {
			b.Start, b.Pool, b.Nodes = slot(d.slots+2), pool.Name, nodes[:job.Nodes]
			b.Preempts = d.oneIn(2)
			if d.oneIn(3) {
				b.Stop = b.Start.Add(slot(5).Sub(now))
			}
		}
		if job.Booked = b; d.oneIn(2) {
			job.Booked = nil
		} else if _, err := model.NewProblem(*s); err != nil {
			job.Booked = nil
		}
	}
}

func (d *dice) policy() {
	p := &d.s.Policy
	p.Slot = model.Duration(d.of(10, 60)) * model.Duration(time.Minute)
	p.Horizon = model.Duration(d.slots) * p.Slot
	p.Classes = map[string]model.Class{
		"plain":  {Value: d.of(1, 0), Waiting: d.of(0.1, 0)},
		"urgent": {Value: 2, Waiting: d.of(0.2, 3), Late: d.of(500, 0), LatePerHour: d.of(20, 0), MayRent: true},
	}
	p.Pause = model.PausePolicy{Window: d.duration(d.slots - 1), Checkpoint: d.duration(2), Restart: d.duration(2), CostPerGPU: d.of(0.25, 0)}
	p.Churn = model.ChurnPolicy{Cost: d.of(5, 0.1, 0), Tolerance: d.duration(2)}
	if d.oneIn(3) {
		p.MarginRisk, p.RentFor, p.Churn.Within, p.Pause.Cost = 0.1, model.RentForDeadlines, d.duration(d.slots), d.of(3, 0)
	}
}

func (d *dice) site(name string) model.Site {
	site := model.Site{Name: name, Copy: model.Copy{GBPerHour: d.of(1000, 100), CostPerGB: d.of(0.01, 0)}}
	if site.Copy.CostPerGB == 0 {
		site.CopyingGB = []float64{30, 500}
	}
	for i := range d.between(1, d.scale.pools) {
		pool := model.Pool{
			Name: fmt.Sprint(name, "-pool", i), GPUsPerNode: d.between(1, d.gpus),
			GPUType: rapid.SampledFrom([]string{"plain", "fast", "slow"}).Draw(d.t, "type"),
		}
		if d.oneIn(4) {
			pool.Rent = &model.Rent{PerGPUHour: d.of(3, 0.5), Spot: d.oneIn(2), LeadTime: d.duration(1)}
		}
		for r := range d.between(1, d.racks) {
			rack := model.Rack{Name: fmt.Sprint("rack", r)}
			for n := range d.between(1, d.nodes) {
				rack.Nodes = append(rack.Nodes, fmt.Sprint(pool.Name, "-r", r, "n", n))
			}
			pool.Racks, d.all = append(pool.Racks, rack), append(d.all, rack.Nodes...)
		}
		site.Pools, d.pools = append(site.Pools, pool), append(d.pools, pool)
	}
	return site
}

func (d *dice) job(id string) model.Job {
	pool := d.pools[d.between(0, len(d.pools)-1)]
	nodes := nodesOf(pool)
	job := model.Job{
		ID: id, Class: "plain", Nodes: d.between(1, len(nodes)), GPUsPerNode: pool.GPUsPerNode - d.between(0, pool.GPUsPerNode-1),
		Work: d.duration(d.slots * 3 / 2), Checkpoint: !d.oneIn(3), MaxRacks: d.between(0, 2), Weight: new(d.of(1, 0.5, 3, 0)),
	}
	if d.oneIn(2) {
		job.Class, job.Deadline, job.DeadlineMargin = "urgent", d.time(d.slots+2), d.duration(3)
	}
	if d.oneIn(3) {
		job.Data = &model.Data{GB: d.of(100, 0), Sites: d.some([]string{"site0", "site1"})}
		if d.oneIn(3) {
			job.Data.Arriving = map[string]time.Time{"site1": d.time(d.slots)}
		}
	}
	job.SentToCloud, job.Stake = d.oneIn(8), d.of(0, 40)
	d.restrict(&job, pool)
	switch {
	case d.oneIn(2):
		job.Running = &model.Running{Pool: pool.Name, Nodes: rapid.Permutation(nodes).Draw(d.t, "nodes")[:job.Nodes]}
		if d.oneIn(4) {
			job.Running.ProtectedUntil = d.time(d.slots)
		}
		if d.oneIn(4) {
			job.Planned = &model.Planned{Pause: d.time(d.slots)}
		}
	case d.oneIn(4):
		job.Resuming = true
	case d.oneIn(3):
		job.Planned = &model.Planned{Pool: pool.Name, Start: d.time(d.slots)}
	}
	return job
}

func (d *dice) restrict(job *model.Job, pool model.Pool) {
	if d.oneIn(6) {
		job.Sites = d.some([]string{"site0", "site1"})
	}
	if d.oneIn(6) {
		job.GPUTypes, job.GPUMemoryGB = d.some([]string{"slow", "plain", "fast"}), d.of(40, 80)
	}
	if d.oneIn(5) {
		job.NodeSet = "some"
	}
	if d.oneIn(8) {
		job.Excluded = "others"
	}
	if d.oneIn(4) {
		job.Limit = job.Work + d.duration(3)
	}
	if d.oneIn(5) {
		job.NotBefore = d.time(d.slots)
	}
	if d.oneIn(6) {
		job.Takes = map[string]int{pool.Name: job.GPUsPerNode + 1}
	}
	if d.tiers && d.oneIn(3) {
		job.Tier = d.between(-1, 2)
	}
}

func nodesOf(pool model.Pool) []string {
	var nodes []string
	for _, rack := range pool.Racks {
		nodes = append(nodes, rack.Nodes...)
	}
	return nodes
}
