package sim

import (
	"context"
	"maps"
	"slices"
	"sort"
	"time"

	"dayahead/model"
)

// readCache keeps the parts of a State that seldom change.
type readCache struct {
	// fleet has the fields that never change. It is nil before the first read.
	fleet *model.State
	// blocks is nil when it is out of date.
	blocks []model.Block
}

// Read returns what a real scheduler would report now. Unless endedSince is zero, that includes the jobs that ended
// at or after it. The caller may change the list of jobs and the map of datasets. All else is shared, and must not be
// changed.
func (c *Cluster) Read(ctx context.Context, endedSince time.Time) (model.State, error) {
	if err := ctx.Err(); err != nil {
		return model.State{}, err
	}
	if c.readCache.fleet == nil {
		c.readCache.fleet = c.describeFleet()
	}
	if c.readCache.blocks == nil {
		c.readCache.blocks = c.describeBlocks()
	}
	state := *c.readCache.fleet
	state.Sites = slices.Clone(state.Sites)
	for i := range state.Sites {
		state.Sites[i].CopyingGB = c.copyingGB(i)
	}
	state.Blocks = c.readCache.blocks
	state.Preemption.Victims = c.victims()
	if c.headroom != nil {
		state.Headroom = &c.headroom.Reservation
	}
	firstEnded := sort.Search(len(c.ended), func(i int) bool {
		return !c.log.Runs[c.ended[i].runIndex].End.Before(endedSince)
	})
	ended := c.ended[firstEnded:]
	if endedSince.IsZero() {
		ended = nil
	}
	state.Jobs = make([]model.Observed, 0, c.waiting+c.holdingNodes+len(ended))
	if len(c.datasets) > 0 {
		state.Datasets = make(map[string]model.Dataset, c.waiting+c.holdingNodes)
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

// describeFleet returns the part of a State that never changes.
func (c *Cluster) describeFleet() *model.State {
	settings := &c.scenario.Scheduler
	state := &model.State{
		Cluster: Name, Scheduler: "simulated", Sites: c.scenario.Sites, Shares: c.scenario.Shares,
		NodeSets: map[string][]string{},
		Scheduling: model.Scheduling{
			AgeWeight: settings.AgeWeight, MaxAge: settings.MaxAge,
			NoBackfill: !settings.Backfill, BackfillInterval: settings.Interval, BackfillDepth: settings.Depth, BackfillWindow: settings.Window,
		},
		Can: []model.ActionKind{
			model.ActionPriority, model.ActionStartTime, model.ActionReservation,
			model.ActionPlacement, model.ActionPause, model.ActionCopy, model.ActionHeadroom,
		},
	}
	if settings.FairShareWeight != 0 {
		state.Scheduling.FairShareWeight = settings.FairShareWeight
		state.Scheduling.UsageHalfLife = usageHalfLife * time.Second
		state.Scheduling.PriorityPeriod = priorityPeriod * time.Second
	}
	c.describePreemptees(state)
	maps.Copy(state.NodeSets, c.scenario.partitions)
	for _, p := range c.pools {
		if p.Rent != nil {
			state.Cloud = append(state.Cloud, p.Name)
			continue
		}
		// An own pool's nodes are in their site's set, and in the set of all sites.
		for _, site := range []string{p.siteSpec.Name, ""} {
			state.NodeSets[homeNodeSet(site)] = append(state.NodeSets[homeNodeSet(site)], nodeNames(p.Nodes)...)
		}
	}
	return state
}

// homeNodeSet returns the name of the node set that has a site's own nodes, or for "" those of all sites.
func homeNodeSet(site string) string {
	if site == "" {
		return "own"
	}
	return "own-" + site
}

// describeBlocks returns the nodes that are reserved for inference now or soon, the nodes that are down, and the GPUs
// that a node has fewer than the others of its pool. The result is never nil, since nil marks the cache as out of date.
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
			case n.state.IsDown():
				blocks = append(blocks, model.Block{Nodes: []string{n.name}, Reason: "down"})
			case n.state.Size < p.GPUsPerNode:
				blocks = append(blocks, model.Block{
					Nodes: []string{n.name}, GPUs: p.GPUsPerNode - n.state.Size, Reason: "not fitted",
				})
			}
		}
	}
	return slices.Clip(blocks)
}

// describeData returns a dataset as Read shows it: the sites that have it, and when each copy will arrive.
func (c *Cluster) describeData(d *dataset) model.Dataset {
	if d.cached != nil {
		return *d.cached
	}
	d.cached = &model.Dataset{GB: d.gb}
	for i, at := range d.arrival {
		site := c.scenario.Sites[i].Name
		switch {
		case at <= c.now:
			d.cached.Sites = append(d.cached.Sites, site)
		case at != Never:
			if d.cached.Arriving == nil {
				d.cached.Arriving = map[string]time.Time{}
			}
			d.cached.Arriving[site] = timeOf(at)
		}
	}
	return *d.cached
}
