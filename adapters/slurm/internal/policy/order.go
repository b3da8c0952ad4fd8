package policy

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"dayahead/adapters/slurm/internal/record"
)

// Standing is where a job's QOS puts it in the site's order. See the fields of [model.Observed].
type Standing struct {
	// TiersDown is to be taken from the tier of the job's partition.
	TiersDown     int
	Rank, RankGap int64
}

// Standing returns that of a QOS, or of the highest of several.
func (p *Policy) Standing(job *record.Job) Standing {
	own := slices.MaxFunc(qosOf(job), func(a, b string) int { return int(p.qos[a].Priority - p.qos[b].Priority) })
	// Slurm sorts a job before those that its QOS may preempt, even before it looks at their PriorityTier.
	const allPartitionTiers = math.MaxUint16 + 1
	s := Standing{TiersDown: p.levels[own] * allPartitionTiers}
	if !p.PassHigherQOS {
		s.Rank, s.RankGap = p.qos[own].Priority, p.gapAbove(p.qos[own].Priority)
	}
	return s
}

// findLevels returns, by QOS, 0 for one that none preempts, 1 for one that only those preempt, and so on.
// No QOS is put above one of a higher priority, unless it may preempt that one: Slurm sorts such a pair by job priority.
func (p *Policy) findLevels() map[string]int {
	if p.preemptType != byQOS || p.byPriority {
		return nil
	}
	depths := map[string]int{}
	for _, q := range p.QOS {
		depths[q.Name] = p.depth(q.Name, len(p.QOS))
	}
	levels := maps.Clone(depths)
	for _, q := range p.QOS {
		for _, other := range p.QOS {
			if other.Priority > q.Priority && !slices.Contains(q.Preempt, other.Name) {
				levels[q.Name] = max(levels[q.Name], depths[other.Name])
			}
		}
	}
	return levels
}

// depth counts the longest chain of preemptors above a QOS, up to a bound. slurmdbd refuses a circle.
func (p *Policy) depth(qos string, most int) int {
	depth := 0
	for above := p.preemptorsOf(qos); above != nil && depth < most; depth++ {
		var next []string
		for _, name := range above {
			next = append(next, p.preemptorsOf(name)...)
		}
		slices.Sort(next)
		above = slices.Compact(next)
	}
	return depth
}

// gapAbove returns the points of job priority between a QOS priority and the next higher one, or 0 if there is none.
func (p *Policy) gapAbove(own int64) int64 {
	next, top := int64(math.MaxInt64), own
	for _, q := range p.QOS {
		top = max(top, q.Priority)
		if q.Priority > own {
			next = min(next, q.Priority)
		}
	}
	if top == own {
		return 0
	}
	points := p.weight("PriorityWeightQOS") * float64(next-own)
	if flags := p.list("PriorityFlags"); !slices.Contains(flags, "NO_NORMAL_ALL") && !slices.Contains(flags, "NO_NORMAL_QOS") {
		points /= float64(top)
	}
	return int64(min(points, math.MaxUint32))
}

// weight returns 0 for one that the priority plugin does not have.
func (p *Policy) weight(key string) float64 {
	weight, _ := strconv.ParseFloat(p.Settings[key], 64)
	return weight
}
