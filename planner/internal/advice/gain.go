package advice

import (
	"cmp"
	"math"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/gain"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/steer"
)

// mostLosers bounds those that a piece of advice names, beside the jobs that it pauses.
const mostLosers = 10

// weigh gives proposals their gain and their losers, and returns those that are worth it, most gain first.
// So is a reservation that loses nothing, unless its job is late anyway: it insures a start that a scheduler may fail to keep.
func weigh(v steer.View, proposals []Advice) ([]Advice, error) {
	if len(proposals) == 0 {
		return nil, nil
	}
	weigher, err := gain.New(v)
	if err != nil {
		return nil, err
	}
	s, cents := jobsIn(v), func(x float64) float64 { return math.Round(100*x) / 100 }
	var worthy []Advice
	for _, a := range proposals {
		var paused []*model.Job
		for _, id := range a.victims() {
			paused = append(paused, s[observed.KeyOf(id)].Planned)
		}
		job := s[observed.KeyOf(a.For)].Planned
		verdict := weigher.Weigh(append([]*model.Job{job}, paused...)...)
		if verdict.Winner != nil && verdict.Winner != job {
			a.Reason += "; job " + verdict.Winner.ID + " gains most by it"
		}
		for _, loss := range verdict.Losses {
			if isPaused := slices.Contains(paused, loss.Job); isPaused || loss.Job != job && len(a.Losers) < mostLosers {
				a.Losers = append(a.Losers, Loser{loss.Job.ID, loss.Job.User, isPaused, model.Duration(loss.Delay), cents(loss.Cost)})
			}
		}
		reserves := slices.ContainsFunc(a.Actions, func(x model.Action) bool { return x.Kind == model.ActionReservation })
		late := !job.Deadline.IsZero() && s[observed.KeyOf(a.For)].Entry.End.After(job.Deadline)
		// What is settled is a promise, which has no price.
		settled := job.Booked != nil && !job.Booked.Early || job.Running != nil && s[observed.KeyOf(a.For)].Entry.Reason != ""
		if a.Gain = cents(verdict.Gain); a.Gain > 0 || settled || a.Gain == 0 && reserves && !late {
			worthy = append(worthy, a)
		}
	}
	slices.SortStableFunc(worthy, func(a, b Advice) int { return cmp.Compare(b.Gain, a.Gain) })
	return worthy, nil
}
