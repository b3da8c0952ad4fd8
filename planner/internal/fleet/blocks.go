package fleet

import (
	"fmt"
	"slices"
	"time"

	"dayahead/internal/hostlist"
	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/times"
)

// ObservedBlocks returns the clusters' blocks that are not over, on the nodes that the fleet has.
func (f *Fleet) ObservedBlocks() []model.Block {
	var blocks []model.Block
	start := f.Empty.Now
	for _, c := range f.Clusters {
		for _, b := range c.Blocks {
			b.Nodes = slices.DeleteFunc(slices.Clone(c.Names(b.Nodes)), func(node string) bool { return f.PoolOf[node] == nil })
			if b.From = times.Whole(b.From); b.From.Before(start) {
				b.From = start
			}
			if b.Until.IsZero() || b.Until.Sub(b.From) > times.Year {
				b.Until = b.From.Add(times.Year)
			}
			if b.Kills || b.GPUs < 0 || b.GPUs > observed.MostGPUsPerNode {
				b.GPUs = 0
			}
			if b.Until = times.Whole(b.Until); len(b.Nodes) > 0 && b.Until.After(f.Now) && b.Until.After(b.From) {
				blocks = append(blocks, b)
			}
		}
	}
	return blocks
}

// RecurringBlocks returns the configured blocks that touch the horizon.
func (f *Fleet) RecurringBlocks() (blocks []model.Block, warnings []string) {
	for i, r := range f.config.Blocks {
		var nodes []string
		for _, p := range f.Pools {
			for _, node := range p.Nodes() {
				if p.Name == r.Pool || hostlist.MatchAny(r.Nodes, node) {
					nodes = append(nodes, node)
				}
			}
		}
		if nodes == nil {
			if f.IsComplete() {
				warnings = append(warnings, fmt.Sprintf("blocks[%d]: its pool and nodes name no node with GPUs", i))
			}
			continue
		}
		for _, span := range f.occurrences(r) {
			blocks = append(blocks, model.Block{Nodes: nodes, From: span[0], Until: span[1], Reason: r.Reason, GPUs: r.GPUs, Kills: r.Kills})
		}
	}
	return blocks, warnings
}

// occurrences joins those that touch or overlap. It includes the first one past the horizon, which a
// long job's limit may reach.
func (f *Fleet) occurrences(r settings.RecurringBlock) (spans [][2]time.Time) {
	if r.Schedule == "" {
		return [][2]time.Time{{f.Empty.Now, f.Empty.Now.Add(times.Year)}}
	}
	schedule, _ := settings.ParseSchedule(r.Schedule) // Config.Validate has read it.
	length, horizon := time.Duration(r.Duration), f.Empty.Now.Add(time.Duration(f.config.Policy.Horizon))
	for from := schedule.Next(f.Now.Add(-length)); !from.IsZero(); from = schedule.Next(from) {
		if last := len(spans) - 1; last >= 0 && !from.After(spans[last][1]) {
			spans[last][1] = times.Whole(from.Add(length))
		} else {
			spans = append(spans, [2]time.Time{times.Whole(from), times.Whole(from.Add(length))})
		}
		if !from.Before(horizon) {
			break
		}
	}
	return spans
}
