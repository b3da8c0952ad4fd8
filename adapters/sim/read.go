package sim

import (
	"context"
	"slices"
	"sort"
	"strconv"
	"time"

	"dayahead/model"
)

// inferenceAhead is how far ahead Read shows reserved inference.
const inferenceAhead = 7 * day

// view keeps the parts of a State that seldom change.
type view struct {
	fleet *model.State
	// blocks is nil when it is out of date.
	blocks []model.Block
}

// Read returns what a real scheduler would report now, with the jobs that ended at or after a time, unless that is zero.
// The list of jobs and the map of datasets are the caller's; all else is shared and must not be changed.
func (c *Cluster) Read(ctx context.Context, endedSince time.Time) (model.State, error) {
	if err := ctx.Err(); err != nil {
		return model.State{}, err
	}
	if c.view.fleet == nil {
		c.view.fleet = c.describeFleet()
	}
	if c.view.blocks == nil {
		c.view.blocks = c.describeBlocks()
	}
	state := *c.view.fleet
	if state.Blocks = c.view.blocks; c.headroom != nil {
		state.Headroom = &c.headroom.Reservation
	}
	ended := c.ended[sort.Search(len(c.ended), func(i int) bool {
		return !c.log.Runs[c.ended[i].run].End.Before(endedSince)
	}):]
	if endedSince.IsZero() {
		ended = nil
	}
	state.Jobs = make([]model.Observed, 0, c.waiting+c.holding+len(ended))
	if len(c.datasets) > 0 {
		state.Datasets = make(map[string]model.Dataset, c.waiting+c.holding)
	}
	for _, t := range c.active {
		if t.Phase == model.PhaseEnded {
			continue
		}
		state.Jobs = append(state.Jobs, c.observe(t))
		if t.data != nil {
			state.Datasets[t.data.name] = c.describeData(t.data)
		}
	}
	for _, t := range ended {
		state.Jobs = append(state.Jobs, c.observe(t))
	}
	return state, nil
}

func (c *Cluster) describeFleet() *model.State {
	state := &model.State{
		Cluster: Name, Scheduler: "simulated", Sites: c.scenario.Sites, Shares: c.scenario.Shares, NodeSets: map[string][]string{},
		Can: []model.ActionKind{
			model.ActionPriority, model.ActionStartTime, model.ActionReservation,
			model.ActionPlacement, model.ActionPause, model.ActionCopy, model.ActionHeadroom,
		},
	}
	for _, p := range c.pools {
		if p.Rent != nil {
			state.Cloud = append(state.Cloud, p.Name)
			continue
		}
		for _, site := range []string{p.Site.Name, ""} {
			state.NodeSets[homeSet(site)] = append(state.NodeSets[homeSet(site)], nodeNames(p.Nodes)...)
		}
	}
	return state
}

// homeSet names the own nodes of a site, or of all sites.
func homeSet(site string) string {
	if site == "" {
		return "own"
	}
	return "own-" + site
}

func (c *Cluster) describeBlocks() []model.Block {
	blocks := []model.Block{}
	for _, b := range c.scenario.Inference {
		if b.Until.Unix() > c.now && b.From.Unix() < c.now+inferenceAhead {
			blocks = append(blocks, b)
		}
	}
	for _, p := range c.pools {
		for _, n := range p.Nodes {
			switch {
			case n.down:
				blocks = append(blocks, model.Block{Nodes: []string{n.Name}, Reason: "down"})
			case n.size < p.GPUsPerNode:
				blocks = append(blocks, model.Block{Nodes: []string{n.Name}, GPUs: p.GPUsPerNode - n.size, Reason: "not fitted"})
			}
		}
	}
	return slices.Clip(blocks)
}

func (c *Cluster) describeData(d *dataset) model.Dataset {
	if d.seen != nil {
		return *d.seen
	}
	d.seen = &model.Dataset{GB: d.gb}
	for i, at := range d.arrival {
		switch site := c.scenario.Sites[i].Name; {
		case at <= c.now:
			d.seen.Sites = append(d.seen.Sites, site)
		case at != Never:
			if d.seen.Arriving == nil {
				d.seen.Arriving = map[string]time.Time{}
			}
			d.seen.Arriving[site] = timeOf(at)
		}
	}
	return *d.seen
}

func (c *Cluster) observe(t *Ticket) model.Observed {
	if t.seen == nil {
		t.seen = c.describeJob(t)
	}
	o := *t.seen
	o.Priority = t.priority
	if t.startTime > c.now {
		o.Steering.StartTime = timeOf(t.startTime)
	}
	if t.Phase != model.PhaseWaiting {
		return o
	}
	if t.notBefore > c.now {
		o.NotBefore = timeOf(t.notBefore)
	}
	if t.bookedIn == c.scheduler.backfilled {
		o.ExpectedStart = timeOf(max(c.now, t.booking.Start))
		o.ExpectedNodes = make([]string, len(t.booking.Nodes))
		for i, n := range t.booking.Nodes {
			o.ExpectedNodes[i] = n.Name
		}
	}
	return o
}

// describeJob returns the part of what Read shows that changes only with an event of the job's own.
func (c *Cluster) describeJob(t *Ticket) *model.Observed {
	job := t.job
	o := &model.Observed{
		ID:   model.JobID{Cluster: Name, ID: job.ID, Submitted: timeOf(t.submitted)},
		Name: job.Name, User: job.User, Account: job.Team, Tags: t.tags(), Phase: t.Phase,
		GPUs: job.GPUs, Nodes: t.Nodes, GPUsPerNode: t.GPUsPerNode, MaxRacks: t.MaxRacks,
		GPUTypes: job.GPUTypes, NodeSet: homeSet(job.Site),
		LimitKind: model.LimitUnset, Requeueable: true, Restarts: t.restarts,
		Earlier:  time.Duration(t.saved) * time.Second,
		Steering: model.Steering{Boost: t.boost, Pools: poolNames(t.placement)},
	}
	if job.Limit > 0 {
		o.Limit, o.LimitKind = time.Duration(t.limit)*time.Second, model.LimitSet
	}
	if t.reservation != nil {
		o.Steering.Reservation = &t.reservation.Reservation
	}
	if t.Phase == model.PhaseWaiting {
		return o
	}
	run := &c.log.Runs[t.run]
	o.Started, o.Ended = run.Start, run.End
	// As in Slurm, a job's clock starts again once its cloud nodes have booted.
	if booted := run.Start.Unix() + t.Pool.lead; booted <= c.now {
		o.Started = timeOf(booted)
	}
	if t.holds == nil {
		for _, n := range t.held {
			t.holds = append(t.holds, model.Hold{Node: n.Name, GPUs: t.GPUsPerNode, Share: float64(t.GPUsPerNode)})
		}
	}
	o.Holds = t.holds
	return o
}

// tags returns what the job's owner would write in its comment.
func (t *Ticket) tags() map[string]string {
	job := t.job
	tags := map[string]string{"class": job.Class}
	if t.Deadline != Never {
		tags["deadline"] = timeOf(t.Deadline).Format(time.RFC3339)
	}
	if job.Checkpoint {
		tags["checkpoint"] = "USR1"
	}
	if t.data != nil {
		tags["data"] = t.data.name
	}
	if job.AnySite {
		tags["sites"] = "any"
	}
	if job.Rent {
		tags["rent"] = "yes"
	}
	if job.GPUMemoryGB > 0 {
		tags["gpu_memory"] = strconv.FormatFloat(job.GPUMemoryGB, 'f', -1, 64)
	}
	if job.MinRuntime > 0 {
		tags["min_runtime"] = job.MinRuntime.String()
	}
	if job.MaxRacks > 0 {
		tags["max_racks"] = strconv.Itoa(job.MaxRacks)
	}
	return tags
}

func poolNames(pools []*Pool) []string {
	var names []string
	for _, p := range pools {
		names = append(names, p.Name)
	}
	return names
}
