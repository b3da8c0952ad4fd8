package forecast

import (
	"maps"
	"slices"
	"time"
)

// progress is how much of one job has been counted, so that no part counts twice. It is saved with gob, so its fields must keep their names.
type progress struct {
	// Seen is when the job ended or was last seen to run, in Unix seconds.
	Seen int64
	// Through counts the bins, or ranges of work, that the job is known to have got through.
	Through uint8
	Ended   bool
}

// Running learns that a job has done the work in its Done, and has not ended. Call it for every running job, as
// often as convenient: short jobs end first, so ended jobs alone give forecasts that are too short.
func (m *Model) Running(j Job, now time.Time) { m.learn(&j, now, false) }

// Ended learns that a job ended for good after its Done. A pause or a requeue is no end. Learning a
// job again changes nothing, and nor does learning one that did no work.
func (m *Model) Ended(j Job, at time.Time) { m.learn(&j, at, true) }

// learn counts a job in each of its groups of similar jobs, in the bins that it has got through since it was last learned.
func (m *Model) learn(j *Job, at time.Time, ended bool) {
	id := emptyKey.withText(j.ID)
	before, known := m.jobs[id]
	// m.forgotten is the latest time of any job that limitSize dropped. An unknown job from before then may have been counted.
	maybeForgotten := !known && m.forgotten != 0 && at.Unix() <= m.forgotten
	if j.Done <= 0 || before.Ended || maybeForgotten {
		return
	}
	if m.jobs == nil {
		m.jobs = map[key]progress{}
		m.groups = map[key]*group{}
	}
	ax, unit := axisOf(j)
	through := max(ax.bin(float64(j.Done)/unit), int(before.Through))
	// A job that its limit stopped shows only that it needed at least that much. It counts as having got through the
	// limit's bin, and as ending in none.
	stopped := j.Limit > 0 && float64(j.Done) >= j.workAtLimit()
	if stopped {
		// The factor takes a limit that lies on a bin's upper edge into the next bin.
		through = max(ax.bin(j.workAtLimit()/unit*(1+1e-9)), int(before.Through))
	}
	m.jobs[id] = progress{Seen: max(at.Unix(), before.Seen), Through: uint8(through), Ended: ended}
	if known && !ended && through == int(before.Through) {
		return
	}
	m.updates++
	for i, k := range keysOf(j) {
		if k == 0 {
			continue // The job has no group at this level.
		}
		g := m.touchGroup(k)
		// memory is about how many of the latest jobs a bin remembers.
		keep := 1 - 1/levels[i].memory
		if !known {
			g.Jobs++
		}
		for b := int(before.Through); b < through; b++ {
			g.count(b, keep, 0)
		}
		if ended {
			g.Ended++
		}
		if ended && !stopped && through < bins {
			g.count(through, keep, 1)
			g.Longest = max(g.Longest, uint8(through))
		}
	}
	m.limitSize()
}

// touchGroup returns the group with a key, new if need be, and marks it as just used.
func (m *Model) touchGroup(k key) *group {
	g := m.groups[k]
	if g == nil {
		g = new(group)
		m.groups[k] = g
	}
	g.Used = m.updates
	return g
}

// count adds a job to bin b. ended is 1 if the job ended there, and otherwise 0. The jobs counted before fade by the factor keep.
func (g *group) count(b int, keep, ended float32) {
	g.Reached[b] = g.Reached[b]*keep + 1
	g.EndedIn[b] = g.EndedIn[b]*keep + ended
	// A number that fades for ever becomes a subnormal float, with which arithmetic is slow.
	if g.EndedIn[b] < 1e-6 {
		g.EndedIn[b] = 0
	}
}

// limitSize keeps the model within maxGroups and maxJobs.
func (m *Model) limitSize() {
	if len(m.groups) > maxGroups {
		dropOlderHalf(m.groups, func(g *group) int64 { return int64(g.Used) })
	}
	if len(m.jobs) > maxJobs {
		m.forgotten = max(m.forgotten, dropOlderHalf(m.jobs, func(p progress) int64 { return p.Seen }))
	}
}

// dropOlderHalf deletes the entries whose time, as when gives it, is at most the median. It returns that median.
func dropOlderHalf[V any](from map[key]V, when func(V) int64) int64 {
	times := make([]int64, 0, len(from))
	for _, v := range from {
		times = append(times, when(v))
	}
	slices.Sort(times)
	middle := times[len(times)/2]
	maps.DeleteFunc(from, func(_ key, v V) bool { return when(v) <= middle })
	return middle
}
