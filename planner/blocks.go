package planner

import (
	"fmt"
	"slices"
	"time"

	"dayahead/model"
)

// mostGPUsPerNode is the most that a snapshot allows.
const mostGPUsPerNode = 10_000

// observedBlocks returns the clusters' blocks that are not over, on the nodes that the fleet has.
func (m *Maker) observedBlocks() []model.Block {
	var blocks []model.Block
	start := m.fleet.Now
	for _, c := range m.clusters {
		for _, b := range c.Blocks {
			b.Nodes = slices.DeleteFunc(slices.Clone(c.names(b.Nodes)), func(node string) bool { return m.poolOf[node] == nil })
			if b.From = whole(b.From); b.From.Before(start) {
				b.From = start
			}
			if b.Until.IsZero() || b.Until.Sub(b.From) > year {
				b.Until = b.From.Add(year)
			}
			if b.Kills || b.GPUs < 0 || b.GPUs > mostGPUsPerNode {
				b.GPUs = 0
			}
			if b.Until = whole(b.Until); len(b.Nodes) > 0 && b.Until.After(m.now) && b.Until.After(b.From) {
				blocks = append(blocks, b)
			}
		}
	}
	return blocks
}

// recurringBlocks returns the configured blocks that touch the horizon.
func (m *Maker) recurringBlocks() (blocks []model.Block, warnings []string) {
	for i, r := range m.config.Blocks {
		var nodes []string
		for _, p := range m.pools {
			for _, node := range p.Nodes() {
				if p.Name == r.Pool || matchesAny(r.Nodes, node) {
					nodes = append(nodes, node)
				}
			}
		}
		if nodes == nil {
			if m.seesAll() {
				warnings = append(warnings, fmt.Sprintf("blocks[%d]: its pool and nodes name no node with GPUs", i))
			}
			continue
		}
		for _, span := range m.occurrences(r) {
			blocks = append(blocks, model.Block{Nodes: nodes, From: span[0], Until: span[1], Reason: r.Reason, GPUs: r.GPUs, Kills: r.Kills})
		}
	}
	return blocks, warnings
}

// occurrences joins those that touch or overlap. It includes the first one past the horizon, which a
// long job's limit may reach.
func (m *Maker) occurrences(r RecurringBlock) (spans [][2]time.Time) {
	if r.Schedule == "" {
		return [][2]time.Time{{m.fleet.Now, m.fleet.Now.Add(year)}}
	}
	schedule, _ := parseSchedule(r.Schedule) // Config.Validate has read it.
	length, horizon := time.Duration(r.Duration), m.fleet.Now.Add(time.Duration(m.config.Policy.Horizon))
	for from := schedule.Next(m.now.Add(-length)); !from.IsZero(); from = schedule.Next(from) {
		if last := len(spans) - 1; last >= 0 && !from.After(spans[last][1]) {
			spans[last][1] = whole(from.Add(length))
		} else {
			spans = append(spans, [2]time.Time{whole(from), whole(from.Add(length))})
		}
		if !from.Before(horizon) {
			break
		}
	}
	return spans
}
