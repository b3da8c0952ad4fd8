package sim

import (
	"context"
	"slices"
	"sort"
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
		for _, site := range []string{p.location.Name, ""} {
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
				blocks = append(blocks, model.Block{Nodes: []string{n.name}, Reason: "down"})
			case n.size < p.GPUsPerNode:
				blocks = append(blocks, model.Block{Nodes: []string{n.name}, GPUs: p.GPUsPerNode - n.size, Reason: "not fitted"})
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
