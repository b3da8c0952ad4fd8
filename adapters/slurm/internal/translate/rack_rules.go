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
	// whyNot is the first reason for which a topology refused the gang in some pool, or empty. It is shown only if the
	// gang fits in no pool.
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

// placing is the settings of a partition that decide how Slurm lays out its gangs: the partition's topology, and whether
// it gives each job whole blocks, as --exclusive=topo does.
type placing struct {
	topology    *notation.Topology
	wholeBlocks bool
}

// placingOf returns a partition's placing. A partition that is not known has the default topology.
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
		// The gang may have the members that are in any of its partitions with this placing.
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

// setRules writes the layouts' rules into o. A MaxRacks that is the same in all the job's pools becomes o.MaxRacks.
// Everything else goes into o.RackRules, by pool.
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

// noteLayouts keeps a job's fit in t.laidOut if applyTopology has more to do for the job: to choose an area, or to rule
// out a reservation.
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

// applyTopology applies the rules of the topology that need all jobs to be in the state: whole blocks, and the choice of
// areas. It then forbids reservations for each gang with an unreservable layout.
func (t *translator) applyTopology() {
	t.occupyBlocked()
	t.keepWholeBlocks()
	t.chooseAreas()
	unreservable := 0
	for i := range t.state.Jobs {
		o := &t.state.Jobs[i]
		f, _ := t.layoutsOf(o)
		if !slices.ContainsFunc(slices.Collect(maps.Values(f.racks.layouts)), func(l gangLayout) bool { return l.unreservable }) {
			continue
		}
		if !slices.Contains(o.Cannot, model.ActionReservation) {
			o.Cannot = append(slices.Clip(o.Cannot), model.ActionReservation)
		}
		unreservable++
	}
	if unreservable > 0 && t.Topologies == nil {
		t.warn("no topology was given, so the plan ignores the --segment or --exclusive=topo of %d jobs", unreservable)
	}
}

// keepNodes returns the nodes that keep accepts.
func keepNodes(nodes []*modelNode, keep func(*modelNode) bool) []*modelNode {
	return slices.DeleteFunc(slices.Clone(nodes), func(node *modelNode) bool { return !keep(node) })
}
