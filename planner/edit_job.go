package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
)

// newJobID is that of the job in a question. No scheduler gives it.
const newJobID = "(new job)"

// submit adds a job as a cycle would, had its cluster reported it last in the queue.
func (e *edit) submit(ctx context.Context, p *Planner, n *NewJob) error {
	states := slices.Clone(e.cycle.States)
	i := slices.IndexFunc(states, func(s model.State) bool { return n.Cluster == "" || s.Cluster == n.Cluster })
	if i < 0 {
		return fmt.Errorf("the plan has no cluster %q", n.Cluster)
	}
	o, err := n.observed(&states[i], e.cycle.At)
	if err != nil {
		return err
	}
	m, err := newMaker(p.config, e.cycle.At, e.cycle.Clusters, states, nil)
	if err != nil {
		return err
	}
	if m.whereabouts.copies, err = p.copier.Copies(ctx, e.cycle.At); err != nil {
		return err
	}
	k := slices.IndexFunc(m.clusters, func(c *cluster) bool { return c.Cluster == o.ID.Cluster })
	if k < 0 {
		return fmt.Errorf("cluster %s is left out of the plan", o.ID.Cluster)
	}
	d, err := n.draft(m, m.clusters[k], o)
	if err != nil {
		return fmt.Errorf("the new job: %w", err)
	}
	d.addNeeds(&e.Snapshot)
	e.joinTeam(d)
	if n.Direct {
		e.keepDirect(d)
	}
	e.Jobs, e.warnings = append(e.Jobs, d.job), d.warnings
	return nil
}

// joinTeam puts a new job, under budgets, at the end of its team's line. With a deadline it goes to the front.
func (e *edit) joinTeam(d *draft) {
	if e.Teams == nil {
		return
	}
	team, job := teamOf(&e.Snapshot, &d.job), &d.job
	d.claim.Charge = model.Free
	if team.Charged < team.Budget {
		d.claim.Charge = model.Charged
	}
	d.claim.Ahead = d.maker.ownGPUs() * min(1, team.Charged/max(1, team.Budget))
	for i := range e.Jobs {
		if other := &e.Jobs[i]; other.Team == job.Team && job.Deadline.IsZero() {
			if d.claim.Ahead += float64(other.GPUs()); other.Charge == model.Free {
				d.claim.Charge = model.Free
			}
		}
	}
	job.Charge = d.claim.Charge
	d.keepDeadlineTo(map[*budget.Team]float64{}, 0)
	d.weighTurn(max(1, d.maker.ownGPUs()))
	if job.Team != "" { // Anyone may ask without an account, so that tells of no team's hours.
		d.warn("%s", shareOfJob(&e.Snapshot, job))
	}
}

// observed gives the job a node set for its queues, in a state that must be a copy.
func (n *NewJob) observed(state *model.State, now time.Time) (model.Observed, error) {
	const mostGPUs = 1 << 20
	o := model.Observed{
		ID: model.JobID{Cluster: state.Cluster, ID: newJobID, Submitted: now}, Phase: model.PhaseWaiting, Requeueable: true,
		Name: n.Name, User: n.User, Account: n.Account, QOS: n.QOS, Queues: n.Queues, Tags: n.Tags,
		GPUs: n.GPUs, GPUTypes: n.GPUTypes, Limit: time.Duration(n.Limit), Priority: math.MinInt64,
	}
	switch {
	case n.GPUs < 1 || n.GPUs > mostGPUs:
		return o, fmt.Errorf("the new job asks for %d GPUs; give it at least 1", n.GPUs)
	case n.Nodes < 0 || n.Nodes > n.GPUs:
		return o, fmt.Errorf("the new job cannot share %d GPUs among %d nodes", n.GPUs, n.Nodes)
	case n.Limit < 0:
		return o, errors.New("the new job's limit is negative")
	case len(n.Queues) == 0:
		return o, nil
	}
	nodes := map[string]bool{}
	for _, queue := range n.Queues {
		if _, ok := state.Queues[queue]; !ok {
			return o, fmt.Errorf("cluster %s has no queue %q; known are %v", state.Cluster, queue, slices.Sorted(maps.Keys(state.Queues)))
		}
		maps.Copy(nodes, setOf(state.Queues[queue]))
	}
	o.NodeSet, state.NodeSets = newJobID, map[string][]string{newJobID: slices.Sorted(maps.Keys(nodes))}
	return o, nil
}

// draft takes the fewest nodes on which the job fits anywhere, unless it says how many.
func (n *NewJob) draft(m *Maker, c *cluster, o model.Observed) (*draft, error) {
	counts := []int{n.Nodes}
	if n.Nodes == 0 && len(m.pools) > 0 {
		counts = nil
		for _, p := range m.pools {
			counts = append(counts, (n.GPUs+p.GPUsPerNode-1)/p.GPUsPerNode)
		}
		slices.Sort(counts)
	}
	var first error
	for _, nodes := range slices.Compact(counts) {
		o.Nodes = max(1, nodes)
		o.GPUsPerNode = (n.GPUs + o.Nodes - 1) / o.Nodes
		d := m.draft(c, &o, m.now)
		if !d.isLeftAlone() {
			return d, nil
		}
		first = cmp.Or(first, d.leftAlone)
	}
	return nil, first
}

// keepDirect leaves the job the nodes that it would get unsteered, if it were submitted to their cluster.
func (e *edit) keepDirect(d *draft) {
	home := map[*pool]bool{}
	for _, p := range d.reach.pools {
		home[p.pool] = p.home
	}
	d.job.NodeSet = newJobID
	e.NodeSets[newJobID] = slices.DeleteFunc(slices.Clone(d.reach.nodes), func(node string) bool {
		p := d.maker.poolOf[node]
		return !home[p] && (p.cloud || d.job.Data != nil && !slices.Contains(d.job.Data.Sites, p.site))
	})
}
