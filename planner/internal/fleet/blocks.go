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

// ObservedBlocks returns the blocks that the clusters reported, such as maintenance, in a form that is valid in a snapshot.
// It drops blocks that are over and nodes that the fleet does not have. No block lasts more than a year.
func (f *Fleet) ObservedBlocks() []model.Block {
	var blocks []model.Block
	start := f.SnapshotWithoutJobs.Now
	for _, c := range f.Clusters {
		for _, b := range c.Blocks {
			b.Nodes = slices.DeleteFunc(slices.Clone(c.Names(b.Nodes)), func(node string) bool { return f.PoolOf[node] == nil })
			b.From = times.WholeSecond(b.From)
			if b.From.Before(start) {
				b.From = start
			}
			if b.Until.IsZero() || b.Until.Sub(b.From) > times.Year {
				b.Until = b.From.Add(times.Year)
			}
			// A block that kills what runs on its nodes, as maintenance does, takes whole nodes. So does one with an invalid count.
			if b.Kills || b.GPUs < 0 || b.GPUs > observed.MostGPUsPerNode {
				b.GPUs = 0 // The whole node.
			}
			b.Until = times.WholeSecond(b.Until)
			if len(b.Nodes) > 0 && b.Until.After(f.Now) && b.Until.After(b.From) {
				blocks = append(blocks, b)
			}
		}
	}
	return blocks
}

// RecurringBlocks returns a block for each period of each configured recurring block, up to the horizon. The warnings name
// the configured blocks that match no node.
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
		for _, span := range f.periodsOf(r) {
			blocks = append(blocks, model.Block{Nodes: nodes, From: span.from, Until: span.until, Reason: r.Reason, GPUs: r.GPUs, Kills: r.Kills})
		}
	}
	return blocks, warnings
}

// period is a stretch of time.
type period struct{ from, until time.Time }

// periodsOf returns the periods in which a recurring block holds, from now on. Periods that touch or overlap are joined. The
// first period past the horizon is included, because a long job's time limit may reach into it.
func (f *Fleet) periodsOf(r settings.RecurringBlock) (spans []period) {
	if r.Schedule == "" {
		return []period{{f.SnapshotWithoutJobs.Now, f.SnapshotWithoutJobs.Now.Add(times.Year)}}
	}
	schedule, _ := settings.ParseSchedule(r.Schedule) // Config.Validate has checked the schedule.
	length := time.Duration(r.Duration)
	horizon := f.SnapshotWithoutJobs.Now.Add(time.Duration(f.config.Policy.Horizon))
	for from := schedule.Next(f.Now.Add(-length)); !from.IsZero(); from = schedule.Next(from) {
		if last := len(spans) - 1; last >= 0 && !from.After(spans[last].until) {
			spans[last].until = times.WholeSecond(from.Add(length))
		} else {
			spans = append(spans, period{times.WholeSecond(from), times.WholeSecond(from.Add(length))})
		}
		if !from.Before(horizon) {
			break
		}
	}
	return spans
}
