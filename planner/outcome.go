package planner

import (
	"slices"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/solver"
)

// sitedPool is a pool of a snapshot, with the name of its site.
type sitedPool struct {
	*model.Pool
	site string
}

func poolsOf(s *model.Snapshot) map[string]sitedPool {
	pools := map[string]sitedPool{}
	for _, site := range s.Sites {
		for i := range site.Pools {
			pools[site.Pools[i].Name] = sitedPool{&site.Pools[i], site.Name}
		}
	}
	return pools
}

func jobIndex(s *model.Snapshot, id string) int {
	return slices.IndexFunc(s.Jobs, func(job model.Job) bool { return job.ID == id })
}

// clusterOf returns the cluster that a snapshot's pool or job belongs to.
func (c *Cycle) clusterOf(name string) string {
	if len(c.Clusters) == 1 {
		return c.Clusters[0]
	}
	if cluster, _, ok := strings.Cut(name, "/"); ok {
		return cluster
	}
	return ""
}

// observed returns a snapshot's job as its cluster reported it, or nils.
func (c *Cycle) observed(id string) (*model.State, *model.Observed) {
	for i := range c.States {
		state := &c.States[i]
		for k := range state.Jobs {
			if o := &state.Jobs[k]; o.Phase != model.PhaseEnded && c.Name(state.Cluster, o.ID.ID) == id {
				return state, o
			}
		}
	}
	return nil, nil
}

// outcomes returns how a plan treats each job of a snapshot, in its order.
func (c *Cycle) outcomes(s *model.Snapshot, plan *model.Plan) ([]Outcome, error) {
	costs, err := solver.JobCosts(*s, plan)
	if err != nil {
		return nil, err
	}
	pools, entries, outcomes := poolsOf(s), plan.Entries(), make([]Outcome, len(s.Jobs))
	for i := range s.Jobs {
		job, e := &s.Jobs[i], entries[s.Jobs[i].ID]
		if job.Running != nil && e.Pause.IsZero() {
			e.Pool = job.Running.Pool
		}
		outcomes[i] = c.outcome(s, job, e, pools)
		outcomes[i].Cost = costs[i]
	}
	return outcomes, nil
}

func (c *Cycle) outcome(s *model.Snapshot, job *model.Job, e model.Entry, pools map[string]sitedPool) Outcome {
	o := Outcome{Pool: e.Pool, Pause: e.Pause, Start: e.Start, End: e.End, Stop: e.Stop, Preempted: e.Preempted, Reason: e.Reason}
	end := e.End
	if e.Pool == "" || !e.Preempted.IsZero() {
		end = s.Now.Add(time.Duration(s.Policy.Horizon + job.Work))
	} else if !e.Stop.IsZero() {
		end = s.Now.Add(time.Duration(s.Policy.Horizon+job.Work) - e.Stop.Sub(e.Start))
	}
	if e.Pool != "" {
		o.Cluster, o.Site = c.clusterOf(e.Pool), pools[e.Pool].site
	}
	o.Late = !job.Deadline.IsZero() && end.After(job.Deadline)
	return o
}
