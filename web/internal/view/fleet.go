package view

import (
	"dayahead/internal/slot"
	"dayahead/model"
	"dayahead/planner"
)

// fleet is a snapshot with its pools by name and by node.
type fleet struct {
	*model.Snapshot
	grid          slot.Grid
	pools, poolOf map[string]pool
}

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
	prefix string
}

// observedOf goes by the names in the snapshot.
func observedOf(c *planner.Cycle) map[string]observed {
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

func (o observed) named(nodes []string) (named []string) {
	for _, node := range nodes {
		named = append(named, o.prefix+node)
	}
	return named
}

func (o observed) reservation() *model.Reservation {
	if o.Steering.Reservation == nil {
		return nil
	}
	r := *o.Steering.Reservation
	r.Nodes = o.named(r.Nodes)
	return &r
}
