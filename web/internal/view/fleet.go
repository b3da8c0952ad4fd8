package view

import (
	"dayahead/internal/slot"
	"dayahead/model"
	"dayahead/planner"
)

// fleet is a snapshot with look-ups for its slots and pools.
type fleet struct {
	*model.Snapshot
	grid slot.Grid
	// pools is by the pool's name, and poolOf by the name of a node.
	pools, poolOf map[string]pool
}

// pool is a pool with the site that it belongs to.
type pool struct {
	*model.Pool
	site *model.Site
}

func newFleet(s *model.Snapshot) *fleet {
	f := &fleet{Snapshot: s, grid: slot.GridOf(s), pools: map[string]pool{}, poolOf: map[string]pool{}}
	for i := range s.Sites {
		site := &s.Sites[i]
		for k := range site.Pools {
			p := pool{&site.Pools[k], site}
			f.pools[p.Name] = p
			for _, node := range p.Nodes() {
				f.poolOf[node] = p
			}
		}
	}
	return f
}

// observed is a job as its cluster reported it.
type observed struct {
	*model.Observed
	// prefix turns a name in the job's cluster into the name in the snapshot, such as "west/" for west/4711.
	prefix string
}

// observedJobs returns the cycle's jobs that have not ended, by their id in the snapshot.
func observedJobs(c *planner.Cycle) map[string]observed {
	jobs := map[string]observed{}
	for _, state := range c.States {
		prefix := c.Name(state.Cluster, "")
		for i := range state.Jobs {
			if o := &state.Jobs[i]; o.Phase != model.PhaseEnded && jobs[prefix+o.ID.ID].Observed == nil {
				jobs[prefix+o.ID.ID] = observed{o, prefix}
			}
		}
	}
	return jobs
}

// snapshotNames returns the names that some nodes of the job's cluster have in the snapshot.
func (o observed) snapshotNames(nodes []string) (names []string) {
	for _, node := range nodes {
		names = append(names, o.prefix+node)
	}
	return names
}

// reservation returns the reservation that Dayahead has in force for the job, with the snapshot's node names, or nil.
func (o observed) reservation() *model.Reservation {
	if o.Steering.Reservation == nil {
		return nil
	}
	r := *o.Steering.Reservation
	r.Nodes = o.snapshotNames(r.Nodes)
	return &r
}
