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
	for _, c := range f.Clusters {
		for _, b := range c.Blocks {
			b.Nodes = slices.DeleteFunc(slices.Clone(c.Names(b.Nodes)), func(node string) bool { return f.PoolOf[node] == nil })
			var current bool
			b.From, b.Until, current = f.validPeriod(b.From, b.Until)
			// A block that kills what runs on its nodes, as maintenance does, takes whole nodes. So does one with an invalid count.
			if b.Kills || b.GPUs < 0 || b.GPUs > observed.MostGPUsPerNode {
				b.GPUs = 0 // The whole node.
			}
			b.InUse = b.InUse && b.GPUs > 0
			if len(b.Nodes) > 0 && current {
				blocks = append(blocks, b)
			}
		}
	}
	return blocks
}

// checkBlockLimits fails if a cluster has reported more blocks than fit in memory.
func checkBlockLimits(blocks []model.Block) error {
	nodes := 0
	for _, b := range blocks {
		nodes += len(b.Nodes)
	}
	if len(blocks) > maxObservedBlocks || nodes > maxBlockedNodes {
		return fmt.Errorf("its reservations and other blocks come to %d periods that name %d nodes; the limits are %d and %d",
			len(blocks), nodes, maxObservedBlocks, maxBlockedNodes)
	}
	return nil
}

// validPeriod returns a reported period as a snapshot needs it: in whole seconds, from now on and at most a year long.
// A zero until means no known end. current is false if nothing is left of the period.
func (f *Fleet) validPeriod(from, until time.Time) (_, _ time.Time, current bool) {
	from = times.Latest(times.WholeSecond(from), f.SnapshotWithoutJobs.Now)
	if until.IsZero() || until.Sub(from) > times.Year {
		until = from.Add(times.Year)
	}
	until = times.WholeSecond(until)
	return from, until, until.After(f.Now) && until.After(from)
}

// RecurringBlocks returns a block for each period of each configured recurring block, up to the horizon. The warnings name
// the configured blocks that match no node.
func (f *Fleet) RecurringBlocks() (blocks []model.Block, warnings []string) {
	return f.recurring, f.recurringWarnings
}

// addRecurringBlocks works out what RecurringBlocks returns. It fails if that would not fit in memory.
func (f *Fleet) addRecurringBlocks() error {
	const remedy = "use fewer and longer blocks, or a shorter policy.horizon"
	beginnings, blockedNodes := 0, 0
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
				f.recurringWarnings = append(f.recurringWarnings, fmt.Sprintf("blocks[%d]: its pool and nodes name no node with GPUs", i))
			}
			continue
		}
		spans, begun := f.periodsOf(r, maxBeginnings-beginnings)
		beginnings += begun
		blockedNodes += len(spans) * len(nodes)
		switch {
		case beginnings > maxBeginnings:
			return fmt.Errorf("blocks[%d]: the configured blocks begin more than %d times up to the horizon, which is the limit; %s",
				i, maxBeginnings, remedy)
		case blockedNodes > maxBlockedNodes:
			return fmt.Errorf("blocks[%d]: the configured blocks' periods times their nodes are more than the limit of %d; %s",
				i, maxBlockedNodes, remedy)
		}
		for _, span := range spans {
			f.recurring = append(f.recurring, model.Block{
				Nodes: nodes, From: span.from, Until: span.until, Reason: r.Reason, GPUs: r.GPUs, Kills: r.Kills,
			})
		}
	}
	return nil
}

// period is a stretch of time.
type period struct{ from, until time.Time }

// periodsOf returns the periods in which a recurring block holds, from now on. Periods that touch or overlap are joined. The
// first period past the horizon is included, because a long job's time limit may reach into it.
// begun counts the block's beginnings, and periodsOf stops once they are more than limit.
func (f *Fleet) periodsOf(r settings.RecurringBlock, limit int) (spans []period, begun int) {
	if r.Schedule == "" {
		return []period{{f.SnapshotWithoutJobs.Now, f.SnapshotWithoutJobs.Now.Add(times.Year)}}, 1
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
		begun++
		if !from.Before(horizon) || begun > limit {
			break
		}
	}
	return spans, begun
}
