package outlook

import (
	"sort"
	"time"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
)

// arrivals draws the jobs that are yet to come. A play gets those of one of the last days, from the same hour on, and
// then those of the days after it. A history of under a day may be a mere burst, so each play repeats it from another point
// on and for another time: in half of the plays for less than it has lasted, and in half for longer.
type arrivals struct {
	cluster *play.Cluster
	now     time.Time
	// jobs were submitted in the last periods × period.
	jobs    []*model.Observed
	period  time.Duration
	periods int
	// secondsLeft has the median run time that is left of each job that has not ended, if that is known.
	secondsLeft map[*model.Observed]float64
	// kept is the share of them that arrive. It is below 1 if all would bring more work than the cluster can do.
	kept float64
}

func newArrivals(h *history, s *playInput) arrivals {
	cluster, now := s.cluster, s.Now
	a := arrivals{cluster: cluster, now: now, period: day, periods: 1, kept: 1, secondsLeft: map[*model.Observed]float64{}}
	if len(h.jobs) == 0 {
		return a
	}
	switch covered := now.Sub(h.jobs[0].ID.Submitted); {
	case covered < leastPeriodInFloors*s.Floor:
		return a
	case covered < day:
		a.period = covered
	default:
		a.periods = min(int(covered/day), arrivalDays)
	}
	span := time.Duration(a.periods) * a.period
	a.jobs = h.jobs[firstSince(h.jobs, now.Add(-span)):]
	for i, j := range s.jobs {
		if o := h.byKey[keyOf(j.Observed)]; o != nil && s.work[i].isKnown() {
			a.secondsLeft[o] = s.work[i].median() / cluster.SpeedOf(o)
		}
	}
	gpuSeconds := 0.0
	for _, o := range a.jobs {
		gpuSeconds += float64(o.Nodes*o.GPUsPerNode) * a.runSeconds(o)
	}
	a.kept = min(1, float64(cluster.OwnGPUs())*span.Seconds()/max(1, gpuSeconds))
	return a
}

// runSeconds returns how long a past job ran, or is expected to.
func (a *arrivals) runSeconds(o *model.Observed) float64 {
	if o.Started.IsZero() {
		return a.secondsLeft[o]
	}
	return o.Ended.Sub(o.Started).Seconds() + a.secondsLeft[o]
}

// forPlay returns the arrivals of the play with a number, one after the other.
func (a *arrivals) forPlay(number int) func() (play.Arrival, bool) {
	if len(a.jobs) == 0 || a.cluster.OwnGPUs() == 0 {
		return nil
	}
	shift := time.Duration(1+number%a.periods) * a.period
	ahead := horizon
	if a.period < day {
		share := workQuantiles[stride*number%len(workQuantiles)]
		ahead = time.Duration(float64(a.period) * share / (1 - share))
		shift -= a.period * time.Duration(number) / mostPlays
	}
	next := firstSince(a.jobs, a.now.Add(-shift))
	// due adds up kept, and a job arrives each time that this passes a whole number.
	due := 0.0
	return func() (play.Arrival, bool) {
		for ; ; next++ {
			if next == len(a.jobs) {
				next = 0
				shift += time.Duration(a.periods) * a.period
			}
			if due += a.kept; due >= 1 {
				break
			}
		}
		due--
		o := a.jobs[next]
		next++
		at := o.ID.Submitted.Add(shift)
		return play.Arrival{Like: o, At: at.Unix(), Work: a.runSeconds(o) * a.cluster.SpeedOf(o)}, at.Sub(a.now) <= ahead
	}
}

// firstSince returns the index of the first job that was submitted at or after a time. The jobs must be in that order.
func firstSince(jobs []*model.Observed, at time.Time) int {
	return sort.Search(len(jobs), func(i int) bool { return !jobs[i].ID.Submitted.Before(at) })
}
