package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/naming"
	"dayahead/planner/internal/times"
)

// lose takes racks and nodes down for good, and puts the jobs on them back in the queue.
func (e *edit) lose(racks, nodes []string) error {
	down, err := nodesNamed(e.inputs.Fleet, racks, nodes)
	if err != nil {
		return err
	}
	for _, c := range e.inputs.Fleet.Clusters {
		var local []string
		for _, node := range slices.Sorted(maps.Keys(down)) {
			if e.inputs.Fleet.PoolOf[node].Cluster == c {
				local = append(local, strings.TrimPrefix(node, c.Prefix))
			}
		}
		if local == nil {
			continue
		}
		state := e.stateOf(c)
		state.Blocks = append(slices.Clip(state.Blocks), model.Block{Nodes: local, Reason: "lost"})
		state.Jobs = slices.Clone(state.Jobs)
		for i := range state.Jobs {
			o := &state.Jobs[i]
			if o.Phase == model.PhaseRunning && slices.ContainsFunc(o.Holds, func(h model.Hold) bool { return down[c.Prefix+h.Node] }) {
				e.requeue(c, o)
			}
		}
	}
	return nil
}

// nodesNamed returns the set of some nodes and of the nodes of some racks. A rack is "rack", "pool/rack" or "site/rack".
func nodesNamed(f *fleet.Fleet, racks, nodes []string) (map[string]bool, error) {
	for _, name := range nodes {
		if f.PoolOf[name] == nil {
			return nil, fmt.Errorf("there is no node %q", name)
		}
	}
	named := naming.Set(nodes)
	for _, name := range racks {
		// A rack with several kinds of node is in several pools of its site.
		var sites []string
		for _, p := range f.Pools {
			for _, rack := range p.Racks {
				if name == rack.Name || name == p.Name+"/"+rack.Name || name == p.Site+"/"+rack.Name {
					maps.Copy(named, naming.Set(rack.Nodes))
					sites = append(sites, p.Site)
				}
			}
		}
		sites = slices.Compact(sites)
		if len(sites) == 0 {
			return nil, fmt.Errorf("there is no rack %q", name)
		}
		if len(sites) > 1 {
			return nil, fmt.Errorf("several sites have a rack %q; write such as %s/%s", name, sites[0], name)
		}
	}
	return named, nil
}

// requeue puts a running job back in the queue, unless it is left alone. A job that writes checkpoints keeps the work
// that it has done, which Earlier records. Any other begins again.
func (e *edit) requeue(c *fleet.Cluster, o *model.Observed) {
	i := cycle.JobIndex(e.cycle.Snapshot, c.Prefix+o.ID.ID)
	if i < 0 { // The snapshot does not have a job that is left alone.
		return
	}
	job := &e.cycle.Snapshot.Jobs[i]
	e.lost[job.ID] = true
	if job.Checkpoint && !o.Started.IsZero() {
		o.Earlier += times.Scale(max(0, e.cycle.At.Sub(o.Started)), e.inputs.Fleet.SpeedOf(c, o))
	}
	o.Phase, o.Started, o.Holds = model.PhaseWaiting, time.Time{}, nil
	o.Nodes, o.GPUsPerNode = job.Nodes, job.GPUsPerNode // It asks for what it ran on, which may be more than it first asked for.
	o.Restarts++
}

// addRacks adds racks like a pool's largest. They join each node set and queue that has all of that rack.
func (e *edit) addRacks(name string, count int) error {
	pools := e.inputs.Fleet.Pools
	i := slices.IndexFunc(pools, func(p *fleet.Pool) bool { return p.Name == name })
	switch {
	case i < 0 || len(pools[i].Racks) == 0:
		return fmt.Errorf("there is no pool %q; known are %v", name, slices.Sorted(maps.Keys(cycle.PoolsOf(&e.inputs.Fleet.SnapshotWithoutJobs))))
	case count < 1 || count > maxAddedRacks:
		return fmt.Errorf("pool %s: %d racks cannot be added; ask for 1 to %d", name, count, maxAddedRacks)
	}
	state := e.stateOf(pools[i].Cluster)
	pool := editablePool(state, strings.TrimPrefix(name, pools[i].Cluster.Prefix))
	largest := slices.MaxFunc(pool.Racks, func(a, b model.Rack) int { return len(a.Nodes) - len(b.Nodes) })
	var added []string
	for r := range count {
		rack := model.Rack{Name: fmt.Sprintf("(new rack %d)", r+1)}
		for n := range largest.Nodes {
			rack.Nodes = append(rack.Nodes, fmt.Sprintf("%s (new node %d.%d)", pool.Name, r+1, n+1))
		}
		pool.Racks = append(slices.Clip(pool.Racks), rack)
		added = append(added, rack.Nodes...)
	}
	state.NodeSets = extended(state.NodeSets, largest.Nodes, added)
	state.Queues = extended(state.Queues, largest.Nodes, added)
	return nil
}

// editablePool gives a state its own copy of its sites and pools, and returns the pool of a name.
func editablePool(state *model.State, name string) (found *model.Pool) {
	state.Sites = slices.Clone(state.Sites)
	for i := range state.Sites {
		site := &state.Sites[i]
		site.Pools = slices.Clone(site.Pools)
		if k := slices.IndexFunc(site.Pools, func(p model.Pool) bool { return p.Name == name }); k >= 0 {
			found = &site.Pools[k]
		}
	}
	return found
}

// extended returns a copy of some named node lists, with the added nodes appended to each list that has all the template nodes.
func extended(lists map[string][]string, template, added []string) map[string][]string {
	lists = maps.Clone(lists)
	for name, nodes := range lists {
		has := naming.Set(nodes)
		if !slices.ContainsFunc(template, func(node string) bool { return !has[node] }) {
			lists[name] = slices.Concat(nodes, added)
		}
	}
	return lists
}
