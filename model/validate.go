package model

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// validator checks a snapshot from the top down, and collects the names that later parts refer to. Its methods take
// where, the part of the snapshot that a message names, such as "job 4711".
type validator struct {
	firstFaults
	snapshot *Snapshot
	sites    map[string]bool
	pools    map[string]bool
	// poolOf gives each node's pool.
	poolOf map[string]string
}

// Validate returns an error that names the place and the cause of each fault in the snapshot.
func (s *Snapshot) Validate() error {
	v := validator{snapshot: s, sites: map[string]bool{}, pools: map[string]bool{}, poolOf: make(map[string]string, s.nodeCount())}
	if s.Version != Version {
		v.add("snapshot", "version is %d; this program reads version %d", s.Version, Version)
	}
	if s.Now.IsZero() {
		v.add("snapshot", "now is missing")
	}
	v.checkWholeSeconds("snapshot", "now", s.Now)
	v.policy(&s.Policy)
	for _, name := range slices.Sorted(maps.Keys(s.GPUTypes)) {
		v.checkAmount("GPU type "+name, "memory_gb", s.GPUTypes[name].MemoryGB)
		v.checkRate("GPU type "+name, "speed", s.GPUTypes[name].Speed)
	}
	for i := range s.Sites {
		v.site(i, &s.Sites[i])
	}
	for _, name := range slices.Sorted(maps.Keys(s.NodeSets)) {
		v.knownNodes("node set "+name, s.NodeSets[name])
	}
	for i := range s.Blocks {
		v.block(fmt.Sprintf("blocks[%d]", i), &s.Blocks[i])
	}
	for i := range s.Occupants {
		v.occupant(fmt.Sprintf("occupants[%d]", i), &s.Occupants[i])
	}
	ids := make(map[string]bool, len(s.Jobs))
	for i := range s.Jobs {
		v.job(v.name("job", i, "id", s.Jobs[i].ID, ids), &s.Jobs[i])
	}
	v.size()
	v.capsBudgetAndAfter()
	v.teams()
	if h := s.Headroom; h != nil {
		v.knownNodes("headroom", h.Nodes)
		v.checkDuration("headroom", "limit", h.Limit)
	}
	return v.err()
}

func (s *Snapshot) nodeCount() (n int) {
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			n += pool.Size()
		}
	}
	return n
}

// Validate is the part of [Snapshot.Validate] that concerns the policy.
func (p *Policy) Validate() error {
	var v validator
	v.policy(p)
	return v.err()
}

func (v *validator) policy(p *Policy) {
	switch {
	case p.Slot <= 0 || time.Duration(p.Slot)%time.Second != 0:
		v.add("policy", "slot is %s; it must be a positive number of whole seconds", p.Slot)
	case p.Horizon <= 0 || p.Horizon%p.Slot != 0:
		v.add("policy", "horizon is %s; it must be a positive whole number of %s slots", p.Horizon, p.Slot)
	case p.Horizon > maxHorizon:
		v.add("policy", "horizon is %s; at most %s are allowed", p.Horizon, maxHorizon)
	case p.Horizon/p.Slot > maxSlots:
		v.add("policy", "horizon %s has %d slots of %s; at most %d are allowed", p.Horizon, int64(p.Horizon/p.Slot), p.Slot, maxSlots)
	case p.Pause.Window >= p.Horizon:
		v.add("policy.pause", "window is %s; it must be less than the horizon of %s", p.Pause.Window, p.Horizon)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Classes)) {
		where, class := "class "+name, p.Classes[name]
		v.checkAmount(where, "value", class.Value)
		v.checkAmount(where, "waiting", class.Waiting)
		v.checkAmount(where, "late", class.Late)
		v.checkAmount(where, "late_per_hour", class.LatePerHour)
	}
	v.checkDuration("policy.pause", "window", p.Pause.Window)
	v.checkDuration("policy.pause", "checkpoint", p.Pause.Checkpoint)
	v.checkDuration("policy.pause", "restart", p.Pause.Restart)
	v.checkAmount("policy.pause", "cost_per_gpu", p.Pause.CostPerGPU)
	v.checkAmount("policy.pause", "cost", p.Pause.Cost)
	v.checkAmount("policy.churn", "cost", p.Churn.Cost)
	v.checkDuration("policy.churn", "tolerance", p.Churn.Tolerance)
	v.checkDuration("policy.churn", "within", p.Churn.Within)
	v.checkAmount("policy", "margin_risk", p.MarginRisk)
	if p.RentFor != "" && p.RentFor != RentForAnything && p.RentFor != RentForDeadlines {
		v.add("policy", "rent_for is %q; write %q or %q", p.RentFor, RentForDeadlines, RentForAnything)
	}
}

func (v *validator) site(i int, site *Site) {
	where := v.name("site", i, "name", site.Name, v.sites)
	v.checkRate(where, "copy.gb_per_hour", site.Copy.GBPerHour)
	v.checkAmount(where, "copy.cost_per_gb", site.Copy.CostPerGB)
	for _, gb := range site.CopyingGB {
		v.checkAmount(where, "copying_gb", gb)
	}
	for k := range site.Pools {
		v.pool(v.name(where+", pool", k, "name", site.Pools[k].Name, v.pools), &site.Pools[k])
	}
}

func (v *validator) pool(where string, pool *Pool) {
	if _, ok := v.snapshot.GPUTypes[pool.GPUType]; !ok {
		v.add(where, "unknown gpu_type %q%s", pool.GPUType, v.hint(pool.GPUType, maps.Keys(v.snapshot.GPUTypes)))
	}
	v.checkRange(where, "gpus_per_node", pool.GPUsPerNode, 1, maxGPUsPerNode)
	if pool.Rent != nil {
		v.checkAmount(where, "rent.per_gpu_hour", pool.Rent.PerGPUHour)
		v.checkDuration(where, "rent.lead_time", pool.Rent.LeadTime)
	}
	racks := map[string]bool{}
	for r, rack := range pool.Racks {
		inRack := v.name(where+", rack", r, "name", rack.Name, racks)
		for _, node := range rack.Nodes {
			if other, twice := v.poolOf[node]; twice {
				v.add(inRack, "duplicate node %q; it is already in pool %s", node, other)
			} else if node == "" {
				v.add(inRack, "a node has an empty name")
			}
			v.poolOf[node] = pool.Name
		}
	}
	v.poolResources(where, pool)
}

func (v *validator) block(where string, b *Block) {
	v.knownNodes(where, b.Nodes)
	v.knownCaps(where, b.Caps)
	v.checkPeriod(where, b.From, b.Until)
	v.checkRange(where, "gpus", b.GPUs, 0, maxGPUsPerNode)
	if b.InUse && b.GPUs == 0 {
		v.add(where, "a block that is in use needs gpus")
	}
	if b.Kills && b.GPUs > 0 {
		v.add(where, "a block that kills takes whole nodes; leave out gpus")
	}
}

// name checks that a name is given and not in seen, and adds it to seen. It returns how messages refer to the thing
// named: "site east", or "site number 2" if the name is empty. index is the thing's position in its list, and field the
// key that holds the name.
func (v *validator) name(kind string, index int, field, name string, seen map[string]bool) string {
	if name == "" {
		where := fmt.Sprintf("%s number %d", kind, index+1)
		v.add(where, "%s is empty", field)
		return where
	}
	where := kind + " " + name
	if seen[name] {
		v.add(where, "duplicate %s; each must be unique", field)
	}
	seen[name] = true
	return where
}

func (v *validator) knownNodes(where string, nodes []string) {
	for _, node := range nodes {
		if _, ok := v.poolOf[node]; !ok {
			v.add(where, "unknown node %q; no pool has it", node)
		}
	}
}

func (v *validator) checkRange(where, field string, n, least, most int) {
	if n < least || n > most {
		v.add(where, "%s is %d; it must be from %d to %d", field, n, least, most)
	}
}

// checkAmount checks a sum of money, a size in gigabytes or a weight. NaN fails too.
func (v *validator) checkAmount(where, field string, x float64) {
	if !(x >= 0 && x <= maxAmount) {
		v.add(where, "%s is %g; it must not be negative or above %g", field, x, maxAmount)
	}
}

// checkRate checks a speed. Other numbers are divided by it, so it must be well above 0.
func (v *validator) checkRate(where, field string, x float64) {
	if !(x >= minRate) {
		v.add(where, "%s is %g; it must be positive (at least %g)", field, x, minRate)
	}
}

func (v *validator) checkDuration(where, field string, d Duration) {
	if d < 0 {
		v.add(where, "%s is %s; it must not be negative", field, d)
	}
}

func (v *validator) checkWholeSeconds(where, field string, t time.Time) {
	if t.Nanosecond() != 0 {
		v.add(where, "%s is %s; times are in whole seconds", field, t.Format(time.RFC3339Nano))
	}
}
