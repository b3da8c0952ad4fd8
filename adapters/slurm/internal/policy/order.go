package policy

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"dayahead/adapters/slurm/internal/record"
)

// QOSOrder is where a job's QOS puts it in the site's order.
type QOSOrder struct {
	// TiersDown is to be subtracted from the tier of the job's partition, to give [model.Observed.Tier].
	TiersDown int
	// Rank is the priority of the QOS. RankGap is how many more points of job priority the next higher QOS would
	// give. Both are 0 if the site lets Dayahead help a job past a higher QOS.
	Rank, RankGap int64
}

// QOSOrder returns the place of a job's QOS. Of several, the one with the highest priority counts.
func (p *Policy) QOSOrder(job *record.Job) QOSOrder {
	highestQOS := slices.MaxFunc(qosOf(job), func(a, b string) int { return int(p.qosByName[a].Priority - p.qosByName[b].Priority) })
	// p.levels has each QOS's level in the order of preemption, from 0 at the top. Slurm sorts a job before those
	// that its QOS may preempt, even before it looks at their PriorityTier. So one level of QOS outweighs the whole
	// range of tiers.
	const allPartitionTiers = math.MaxUint16 + 1
	order := QOSOrder{TiersDown: p.levels[highestQOS] * allPartitionTiers}
	if !p.PassHigherQOS {
		order.Rank = p.qosByName[highestQOS].Priority
		order.RankGap = p.gapAbove(p.qosByName[highestQOS].Priority)
	}
	return order
}

// findLevels returns each QOS's level in the order of preemption: 0 if no QOS preempts it, 1 if only those of level
// 0 do, and so on. If high preempts normal and normal preempts low, their levels are 0, 1 and 2.
//
// Slurm sorts two QOS by job priority if neither preempts the other. So a QOS is put at least as far down as each QOS
// of a higher priority that it may not preempt, and its own victims further still. Where those two rules go round in a
// circle, the one of preemption holds. The result is nil unless the QOS alone decides who preempts whom.
func (p *Policy) findLevels() map[string]int {
	if p.preemptType != byQOS || p.byPriority {
		return nil
	}
	levels := map[string]int{}
	p.lowerVictims(levels)
	for range p.QOS { // No chain of QOS is longer than this, unless it is a circle.
		before := maps.Clone(levels)
		for _, q := range p.QOS {
			for _, other := range p.QOS {
				if other.Priority > q.Priority && !slices.Contains(q.Preempt, other.Name) {
					levels[q.Name] = max(levels[q.Name], before[other.Name])
				}
			}
		}
		p.lowerVictims(levels)
		if maps.Equal(before, levels) {
			break
		}
	}
	return levels
}

// lowerVictims puts each QOS at least one level below each other QOS that may preempt it.
func (p *Policy) lowerVictims(levels map[string]int) {
	for range p.QOS { // slurmdbd refuses a circle of preemption, so no chain is longer than this.
		before := maps.Clone(levels)
		for _, q := range p.QOS {
			for _, victim := range q.Preempt {
				if victim != q.Name {
					levels[victim] = max(levels[victim], levels[q.Name]+1)
				}
			}
		}
		if maps.Equal(before, levels) {
			return
		}
	}
}

// gapAbove returns the points of job priority between a QOS priority and the next higher one, or 0 if there is none.
// Slurm divides by the highest QOS priority unless a flag says not to: with priorities 10, 50 and 100 and
// PriorityWeightQOS=1000, the gap above 10 is 1000 × (50 − 10) / 100 = 400.
func (p *Policy) gapAbove(qosPriority int64) int64 {
	next := int64(math.MaxInt64)
	top := qosPriority
	for _, q := range p.QOS {
		top = max(top, q.Priority)
		if q.Priority > qosPriority {
			next = min(next, q.Priority)
		}
	}
	if top == qosPriority {
		return 0
	}
	points := p.priorityWeight("PriorityWeightQOS") * float64(next-qosPriority)
	if flags := p.settingWords("PriorityFlags"); !slices.Contains(flags, "NO_NORMAL_ALL") &&
		!slices.Contains(flags, "NO_NORMAL_QOS") {
		points /= float64(top)
	}
	return int64(min(points, math.MaxUint32))
}

// priorityWeight returns a setting such as PriorityWeightAge, or 0 if the priority plugin has no such weight.
func (p *Policy) priorityWeight(key string) float64 {
	weight, _ := strconv.ParseFloat(p.Settings[key], 64)
	return weight
}
