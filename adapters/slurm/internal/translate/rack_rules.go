package translate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// rackFit is how the topology lets a gang lie in each pool that it fits.
type rackFit struct {
	// layouts are by the pool's name.
	layouts map[string]gangLayout
	// whyNot says why the topology keeps the gang out of a pool. It is empty if it keeps it out of none.
	whyNot string
}

// localityOf returns what a job still asks of the topology. Slurm drops --switches once the job has waited for as
// long as the option says.
func (t *translator) localityOf(job *record.Job, phase model.Phase) record.Locality {
	locality := job.Locality
	waitEnds := job.Eligible.Add(time.Duration(locality.SwitchWait) * time.Second)
	if phase == model.PhaseWaiting && locality.SwitchWait > 0 && !job.Eligible.IsZero() && !waitEnds.After(t.Now) {
		locality.Switches = 0
	}
	locality.SwitchWait = 0 // Jobs that differ only in the wait share a fit.
	return locality
}

// placing is all that a partition adds to the way in which Slurm places a job.
type placing struct {
	topology    *notation.Topology
	wholeBlocks bool
}

// placingOf returns a partition's placing. The partition need not be known.
func (t *translator) placingOf(partition string) placing {
	p := t.partitions[partition]
	return placing{t.topologyOf(partition), p != nil && p.WholeBlocks}
}

// fitRacks adds to f.racks how the gang may lie on members, which are the nodes of one pool that fit the job. It
// returns those of them that the topology lets the gang have. oneRack says that its constraint keeps it in one rack.
//
// If the job's partitions place it in different ways, the way that leaves it the most nodes counts.
func (t *translator) fitRacks(f *fit, key fitKey, members []*modelNode, oneRack bool) []*modelNode {
	var best gangLayout
	partitions := strings.Split(key.partitions, ",")
	var tried []placing
	for _, name := range partitions {
		way := t.placingOf(name)
		if slices.Contains(tried, way) {
			continue
		}
		tried = append(tried, way)
		g := gang{Locality: key.locality, size: f.nodes, oneRack: oneRack, topology: way.topology}
		g.WholeBlocks = g.WholeBlocks || way.wholeBlocks
		g.treeIgnored = t.treeIsOptional() && g.Switches == 0
		g.topologyUnread = t.Topologies == nil
		g.nodes = keepNodes(members, func(node *modelNode) bool {
			return slices.ContainsFunc(partitions, func(other string) bool {
				return t.placingOf(other) == way && (t.partitions[other] == nil || t.partitions[other].members[node.host])
			})
		})
		if len(g.nodes) < g.size {
			continue
		}
		if g.WholeBlocks {
			g.mixedRacks = t.racksAcrossPools(way.topology)
		}
		layout, err := g.layOut()
		f.racks.whyNot = cmp.Or(f.racks.whyNot, reasonOf(err))
		if err == nil && len(layout.nodes) > len(best.nodes) {
			best = layout
		}
	}
	if best.nodes == nil {
		return nil
	}
	if f.racks.layouts == nil {
		f.racks.layouts = map[string]gangLayout{}
	}
	f.racks.layouts[members[0].pool.name] = best
	return best.nodes
}

// setRules gives a job its limit on racks if that is the same in all its pools, and its other rules by pool.
func (r rackFit) setRules(o *model.Observed) {
	limits := map[int]bool{}
	for _, layout := range r.layouts {
		limits[layout.rule.MaxRacks] = true
	}
	if len(limits) == 1 {
		o.MaxRacks = slices.Collect(maps.Keys(limits))[0]
	}
	for pool, layout := range r.layouts {
		if o.MaxRacks > 0 {
			layout.rule.MaxRacks = 0
		}
		setRackRule(o, pool, layout.rule)
	}
}

// setRackRule sets a job's rule for a pool, unless the rule allows anything.
func setRackRule(o *model.Observed, pool string, rule model.RackRule) {
	if rule == (model.RackRule{}) {
		return
	}
	if o.RackRules == nil {
		o.RackRules = map[string]model.RackRule{}
	}
	o.RackRules[pool] = rule
}

// noteLayouts keeps a job's fit for applyTopology, if its rack rules do not say all of it.
func (t *translator) noteLayouts(job string, f fit) {
	for _, layout := range f.racks.layouts {
		if layout.areas != nil || layout.unreservable {
			t.laidOut[job] = f
		}
	}
}

// layoutsOf returns the fit that noteLayouts kept for a job of the state, or for the array that it is a task of.
func (t *translator) layoutsOf(o *model.Observed) (fit, bool) {
	if f, ok := t.laidOut[o.ID.ID]; ok || o.Phase != model.PhaseWaiting {
		return f, ok
	}
	array, _, _ := strings.Cut(o.ID.ID, "_")
	f, ok := t.laidOut[array]
	return f, ok
}

// applyTopology adds to the state's jobs what depends on other jobs too, and rules out the reservations that Slurm
// might not use.
func (t *translator) applyTopology() {
	t.occupyBlocked()
	t.keepWholeBlocks()
	t.chooseAreas()
	unplaced := 0
	for i := range t.state.Jobs {
		o := &t.state.Jobs[i]
		f, _ := t.layoutsOf(o)
		if !slices.ContainsFunc(slices.Collect(maps.Values(f.racks.layouts)), func(l gangLayout) bool { return l.unreservable }) {
			continue
		}
		if !slices.Contains(o.Cannot, model.ActionReservation) {
			o.Cannot = append(slices.Clip(o.Cannot), model.ActionReservation)
		}
		unplaced++
	}
	if unplaced > 0 && t.Topologies == nil {
		t.warn("no topology was given, so the plan ignores the --segment or --exclusive=topo of %d jobs", unplaced)
	}
}

// keepNodes returns the nodes that keep accepts.
func keepNodes(nodes []*modelNode, keep func(*modelNode) bool) []*modelNode {
	return slices.DeleteFunc(slices.Clone(nodes), func(node *modelNode) bool { return !keep(node) })
}
