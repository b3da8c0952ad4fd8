package steer

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"dayahead/model"
)

// rung is how far to the front of the queue a job belongs. Within a rung the site's own order holds.
type rung int64

// Jobs with a deadline go first. The plan cannot see the deadlines that are still to come, and each
// job that starts before them may have to be paused.
const (
	unsteered rung = iota
	nextInLine
	startsSoon
	startsNow
	deadlineAhead
	deadlineSoon
	deadlineNow
	lastMoment
)

// A paused job without a reservation goes before every job without a deadline, or one of those would take its nodes.
const resumes = deadlineAhead

func (r *round) rungOf(j *job) rung {
	soon := r.due
	if j.Observed.Steering.Boost != 0 {
		soon *= 2
	}
	switch deadline := !j.Planned.Deadline.IsZero(); {
	case j.next && j.pool == nil:
		return nextInLine
	case r.returnsByBoost(j) && !deadline && !r.yields(j):
		return resumes
	case j.pool == nil || r.yields(j) || j.unbounded() && len(j.victims) == 0:
		return unsteered
	case len(j.victims) > 0 || deadline && r.within(j, r.due) && j.Planned.Deadline.Sub(r.Now)-j.Entry.End.Sub(j.Entry.Start) < 3*r.slot:
		return lastMoment
	case deadline && r.within(j, 0):
		return deadlineNow
	case deadline && r.within(j, soon):
		return deadlineSoon
	case deadline && r.within(j, r.headStart):
		return deadlineAhead
	case r.within(j, 0):
		return startsNow
	case r.within(j, soon):
		return startsSoon
	case j.next:
		return nextInLine
	}
	return unsteered
}

// line is the jobs that a scheduler weighs against each other.
type line struct {
	pool string
	tier int
}

// placed is a job in a line, with its boost.
type placed struct{ priority, rank int64 }

// order boosts each job that would otherwise stand behind one of a lower rung.
func (r *round) order() {
	var rungs [lastMoment + 1][]*job
	for _, j := range r.waiting {
		if !j.want.StartTime.After(r.Now) && j.want.Reservation == nil {
			at := r.rungOf(j)
			rungs[at] = append(rungs[at], j)
		}
	}
	steps, below := r.rungSteps(), map[line][]placed{}
	for at, jobs := range rungs {
		for _, j := range jobs {
			r.boost(j, rung(at), int64(at)*steps[j.Prefix], below)
		}
		for _, j := range jobs {
			for _, pool := range r.eligible(j) {
				in := line{pool, j.Observed.Tier}
				below[in] = append(below[in], placed{j.Observed.Priority + j.want.Boost, j.Observed.Rank})
			}
		}
		for _, jobs := range below {
			slices.SortFunc(jobs, func(a, b placed) int { return cmp.Compare(b.priority, a.priority) })
		}
	}
}

// boost gives a job the boost that takes it past the jobs of lower rungs, as far as the site's order allows.
// full is the boost of its rung, and below has the jobs of lower rungs, the highest priority first.
func (r *round) boost(j *job, at rung, full int64, below map[line][]placed) {
	own, has, pool := j.Observed, j.Observed.Steering.Boost, j.Entry.Pool
	if j.next && pool == "" && len(j.Home) > 0 {
		pool = j.Home[0]
	}
	if pool == "" || !j.may(model.ActionPriority) {
		return
	}
	if j.away() {
		j.want.Boost = has
		return
	}
	if at == unsteered {
		return
	}
	aim, most := r.boostLimits(j, at)
	rivals := below[line{pool, own.Tier}]
	first := slices.IndexFunc(rivals, func(p placed) bool { return p.priority < most && p.rank <= own.Rank })
	passes := func(boost int64) bool { return first < 0 || own.Priority+boost > rivals[first].priority }
	switch {
	case has <= full && own.Priority+has <= most && passes(has):
		j.want.Boost = has
	case !passes(0):
		j.want.Boost = min(own.Priority+full, max(aim, rivals[first].priority+1)) - own.Priority
		j.because(model.ActionPriority, j.whyFirst(at))
	}
}

func (j *job) whyFirst(at rung) string {
	if at == nextInLine {
		return "its team's turn comes before that of jobs that are ahead of it in the queue"
	}
	return "it is planned for " + clock(j.Entry.Start) + ", before jobs that are ahead of it in the queue"
}

// rungSteps returns, by cluster, the boost of one rung: more than its priorities lie apart, and a
// power of two so that it seldom changes.
func (r *round) rungSteps() map[string]int64 {
	least, most := map[string]int64{}, map[string]int64{}
	for _, j := range r.waiting {
		if old, ok := least[j.Prefix]; !ok || j.Observed.Priority < old {
			least[j.Prefix] = j.Observed.Priority
		}
		most[j.Prefix] = max(most[j.Prefix], j.Observed.Priority)
	}
	for cluster := range most {
		most[cluster] = min(1<<bits.Len64(uint64(most[cluster]-least[cluster])), math.MaxInt32/int64(lastMoment+1))
	}
	return most
}

// eligible returns the pools in which the scheduler will try the job.
func (r *round) eligible(j *job) []string {
	if j.want.Pools == nil {
		return j.Home
	}
	names := slices.Clone(j.want.Pools)
	for i, name := range names {
		if r.pools[j.Prefix+name] != nil {
			names[i] = j.Prefix + name
		}
	}
	return names
}
