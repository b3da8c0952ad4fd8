package explain

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/naming"
	"dayahead/planner/internal/snapshot"
	"dayahead/planner/internal/teams"
)

// newJobID is that of the job in a question. No scheduler gives it.
const newJobID = "(new job)"

// submit adds a job to its cluster's state, last in the queue.
func (e *edit) submit(newJob *NewJob) error {
	i := slices.IndexFunc(e.states, func(s model.State) bool { return newJob.Cluster == "" || s.Cluster == newJob.Cluster })
	if i < 0 {
		return fmt.Errorf("the plan has no cluster %q", newJob.Cluster)
	}
	state := &e.states[i]
	o, err := newJob.observed(state, e.cycle.At)
	if err != nil {
		return err
	}
	rankLikePeers(&o, state.Jobs)
	e.newJob = naming.Prefix(state.Cluster, len(e.cycle.Clusters)) + newJobID
	e.inputs.Assumed.NewJob, e.inputs.Assumed.Direct = e.newJob, newJob.Direct
	in := e.inputs
	if in.Fleet, err = e.editedFleet(); err != nil {
		return err
	}
	c := in.Fleet.ClusterNamed(state.Cluster)
	if c == nil {
		return fmt.Errorf("cluster %s is left out of the plan", state.Cluster)
	}
	if err := newJob.spread(draft.NewMaker(in), c, &o); err != nil {
		return fmt.Errorf("the new job: %w", err)
	}
	state.Jobs = append(slices.Clip(state.Jobs), o)
	return nil
}

// observed returns the job as its cluster would report it. It adds a node set for its queues to the state.
func (n *NewJob) observed(state *model.State, now time.Time) (model.Observed, error) {
	const mostGPUs = 1 << 20
	o := model.Observed{
		ID: model.JobID{Cluster: state.Cluster, ID: newJobID, Submitted: now}, Phase: model.PhaseWaiting, Requeueable: true,
		Name: n.Name, User: n.User, Account: n.Account, QOS: n.QOS, Queues: n.Queues, Tags: n.Tags,
		GPUs: n.GPUs, GPUTypes: n.GPUTypes, Limit: time.Duration(n.Limit), Priority: math.MinInt64,
		// The question names neither CPUs nor memory. No job starts on a node that has none left.
		Needs: model.Resources{model.MilliCPUs: 1000, model.MemoryMB: 1},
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
		maps.Copy(nodes, naming.Set(state.Queues[queue]))
	}
	o.NodeSet, state.NodeSets = newJobID, withNodeSet(state.NodeSets, newJobID, slices.Sorted(maps.Keys(nodes)))
	return o, nil
}

// rankLikePeers gives a new job the tier, the rank and the unsafe levers that most jobs of its QOS and queues have.
// Only the scheduler knows these, so they are copied from a peer. If there is no peer, all the cluster's jobs count as peers.
func rankLikePeers(o *model.Observed, jobs []model.Observed) {
	all := slices.DeleteFunc(slices.Clone(jobs), func(job model.Observed) bool {
		return job.Phase == model.PhaseEnded || job.LeftAlone != ""
	})
	peers := slices.DeleteFunc(slices.Clone(all), func(job model.Observed) bool {
		return o.QOS != "" && job.QOS != o.QOS || len(o.Queues) > 0 && !overlap(job.Queues, o.Queues)
	})
	if len(peers) == 0 {
		peers = all
	}
	type level struct {
		tier int
		rank int64
	}
	counts, most := map[level]int{}, 0
	for i := range peers {
		peer := &peers[i]
		at := level{peer.Tier, peer.Rank}
		counts[at]++
		if counts[at] > most {
			most = counts[at]
			o.Tier, o.TiersDown = peer.Tier, peer.TiersDown
			o.Rank, o.RankGap = peer.Rank, peer.RankGap
			o.Cannot, o.Federated = peer.Cannot, peer.Federated
		}
	}
}

// spread shares the job's GPUs among the fewest nodes on which it fits anywhere, unless the question says how many.
// It sets o.Nodes and o.GPUsPerNode.
// An error says why it fits nowhere.
func (n *NewJob) spread(maker *draft.Maker, c *fleet.Cluster, o *model.Observed) error {
	counts := []int{n.Nodes}
	if pools := maker.Fleet.Pools; n.Nodes == 0 && len(pools) > 0 {
		counts = nil
		for _, p := range pools {
			counts = append(counts, (n.GPUs+p.GPUsPerNode-1)/p.GPUsPerNode)
		}
		slices.Sort(counts)
	}
	var firstErr error
	for _, nodes := range slices.Compact(counts) {
		o.Nodes = max(1, nodes)
		o.GPUsPerNode = (n.GPUs + o.Nodes - 1) / o.Nodes
		d := maker.Draft(c, o, maker.Fleet.Now)
		if !d.IsLeftAlone() {
			return nil
		}
		firstErr = cmp.Or(firstErr, d.LeftAlone)
	}
	return firstErr
}

// finishNewJob collects the warnings about the new job, and narrows its nodes if the question sets Direct: see directNodes.
func (e *edit) finishNewJob(built *snapshot.Result, newJob *NewJob) error {
	s := built.Snapshot
	i := cycle.JobIndex(s, e.newJob)
	if i < 0 {
		left := slices.IndexFunc(s.LeftAlone, func(thing model.LeftAlone) bool { return thing.ID == e.newJob })
		return errors.New("the new job: " + s.LeftAlone[left].Reason)
	}
	job, d := &s.Jobs[i], built.Drafts[i]
	e.warnings = append(e.warnings, d.Warnings...)
	// Tell how the job stands with its team's budget only if it has a team, since anyone may ask without an account.
	if built.Budgets.On() && job.Team != "" {
		e.warnings = append(e.warnings, teams.DescribeJob(s, job))
	}
	if newJob.Direct {
		job.NodeSet = newJobID
		s.NodeSets[newJobID] = directNodes(e.inputs.Fleet, d)
	}
	return nil
}

// directNodes returns the nodes that a job could get without steering, if it were submitted straight to the cluster that has them.
// They are those of its home, and the nodes that are not rented at the sites that have its data.
func directNodes(f *fleet.Fleet, d *draft.Draft) []string {
	home := map[*fleet.Pool]bool{}
	for _, p := range d.Reach.Pools {
		home[p.Pool] = p.Home
	}
	return slices.DeleteFunc(slices.Clone(d.Reach.Nodes), func(node string) bool {
		p := f.PoolOf[node]
		return !home[p] && (p.Cloud || d.Job.Data != nil && !slices.Contains(d.Job.Data.Sites, p.Site))
	})
}
