package forecast

import (
	"maps"
	"slices"
	"time"
)

// Past these bounds the half that was used longest ago is dropped. They come to about 25 MB.
const (
	maxGroups = 20_000
	maxJobs   = 200_000
)

// progress is how much of a job has been learned. Its fields are saved as they lie.
type progress struct {
	// Seen is when it ended or was last seen to run, in Unix seconds.
	Seen int64
	// Through counts the bins that it is known to have got through.
	Through uint8
	Ended   bool
}

// Running learns that a job has got as far as its Done without ending. Call it for all that run, as
// often as convenient: short jobs end first, so ended jobs alone give forecasts that are too short.
func (m *Model) Running(j Job, now time.Time) { m.learn(&j, now, false) }

// Ended learns that a job ended for good after its Done. A pause or a requeue is no end. Learning a
// job again changes nothing, and nor does one that did no work.
func (m *Model) Ended(j Job, at time.Time) { m.learn(&j, at, true) }

func (m *Model) learn(j *Job, at time.Time, ended bool) {
	id := emptyKey.withText(j.ID)
	before, known := m.jobs[id]
	if j.Done <= 0 || before.Ended || !known && m.forgotten != 0 && at.Unix() <= m.forgotten {
		return
	}
	if m.jobs == nil {
		m.jobs, m.groups = map[key]progress{}, map[key]*group{}
	}
	ax, unit := axisOf(j)
	through := max(ax.bin(float64(j.Done)/unit), int(before.Through))
	// A job that its limit stopped shows only that it needed at least that much.
	stopped := j.Limit > 0 && float64(j.Done) >= j.most()
	if stopped {
		through = max(ax.bin(j.most()/unit*(1+1e-9)), int(before.Through))
	}
	m.jobs[id] = progress{Seen: max(at.Unix(), before.Seen), Through: uint8(through), Ended: ended}
	if known && !ended && through == int(before.Through) {
		return
	}
	m.lessons++
	for i, k := range keysOf(j) {
		if k == 0 {
			continue
		}
		g, keep := m.group(k), 1-1/levels[i].memory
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
	m.forget()
}

func (m *Model) group(k key) *group {
	g := m.groups[k]
	if g == nil {
		g = new(group)
		m.groups[k] = g
	}
	g.Used = m.lessons
	return g
}

// count adds a job to a bin, where those before it keep only a share of their weight.
func (g *group) count(b int, keep, ended float32) {
	g.Reached[b] = g.Reached[b]*keep + 1
	// Numbers that fade for ever turn subnormal, which is slow.
	if g.EndedIn[b] = g.EndedIn[b]*keep + ended; g.EndedIn[b] < 1e-6 {
		g.EndedIn[b] = 0
	}
}

func (m *Model) forget() {
	if len(m.groups) > maxGroups {
		dropOlderHalf(m.groups, func(g *group) int64 { return int64(g.Used) })
	}
	if len(m.jobs) > maxJobs {
		m.forgotten = max(m.forgotten, dropOlderHalf(m.jobs, func(p progress) int64 { return p.Seen }))
	}
}

// dropOlderHalf returns the latest time that it dropped.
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
