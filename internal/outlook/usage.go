package outlook

import (
	"cmp"
	"math"
	"slices"
	"time"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
)

// addFairShare gives a setting the half-life of usage, and on Slurm what each user has used.
func (h *history) addFairShare(s *play.Setting, rules *model.Scheduling) {
	if len(rules.LocalQueues) > 0 {
		s.HalfLife = h.fitHalfLife(rules, s.Now)
		return
	}
	s.HalfLife = cmp.Or(rules.UsageHalfLife, longestHalfLife)
	if rules.FairShareWeight == 0 {
		return
	}
	s.PrioritizedAt = h.priorityClock.lastComputed(s.Now, rules.PriorityPeriod)
	s.Usage, s.UsageWhenPrioritized = map[play.User]float64{}, map[play.User]float64{}
	for _, o := range h.jobs {
		user := play.User{Account: o.Account, Name: o.User}
		s.Usage[user] += usageOf(o, rules, s.Now, s.HalfLife)
		s.UsageWhenPrioritized[user] += usageOf(o, rules, s.PrioritizedAt, s.HalfLife)
	}
}

// usageOf returns what a past job's run adds to a mean over the time until now, in which each half-life ago counts half.
func usageOf(o *model.Observed, rules *model.Scheduling, now time.Time, halfLife time.Duration) float64 {
	if o.Started.IsZero() {
		return 0
	}
	weightAt := func(t time.Time) float64 { return math.Exp2(-max(0, now.Sub(t)).Seconds() / halfLife.Seconds()) }
	return play.Charge(rules, o) * max(0, weightAt(o.Ended)-weightAt(o.Started))
}

// fitHalfLife returns the half-life with which the past runs come closest to the usage that Kueue reports. Kueue's own
// setting cannot be read through the API.
func (h *history) fitHalfLife(rules *model.Scheduling, now time.Time) (best time.Duration) {
	leastError := math.Inf(1)
	for halfLife := longestHalfLife; halfLife >= shortestHalfLife; halfLife = halfLife * 2 / 3 {
		usage := map[string]float64{}
		for _, o := range h.jobs {
			usage[o.LocalQueue] += usageOf(o, rules, now, halfLife)
		}
		var errors []float64
		for name, queue := range rules.LocalQueues {
			errors = append(errors, math.Abs(usage[name]-queue.Usage))
		}
		slices.Sort(errors) // The sum must not depend on the order of the map.
		if sum := total(errors); sum < leastError {
			best, leastError = halfLife, sum
		}
	}
	return best
}
