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

// worthOffering gives proposals their gain and their losers, and returns those worth a person's time, most gain first:
//
//   - those with a gain above zero;
//   - those that keep a booking, whatever they cost; and
//   - reservations with a gain of zero whose job is on time, since without one the scheduler may give the nodes away.
func worthOffering(v steer.View, models gain.Models, proposals []Advice) ([]Advice, error) {
	if len(proposals) == 0 {
		return nil, nil
	}
	weigher, err := gain.New(v, models)
	if err != nil {
		return nil, err
	}
	jobs := jobsIn(v)
	cents := func(x float64) float64 { return math.Round(100*x) / 100 }
	var kept []Advice
	for _, a := range proposals {
		var paused []*model.Job
		for _, id := range a.pausedJobs() {
			paused = append(paused, jobs[observed.KeyOf(id)].Planned)
		}
		job := jobs[observed.KeyOf(a.For)].Planned
		reserves := slices.ContainsFunc(a.Actions, func(x model.Action) bool { return x.Kind == model.ActionReservation })
		verdict := weigher.Weigh(gain.Move{Jobs: append([]*model.Job{job}, paused...), Reserves: reserves})
		if verdict.Winner != nil && verdict.Winner != job {
			a.Reason += "; job " + verdict.Winner.ID + " gains most by it"
		}
		for _, loss := range verdict.Losses {
			isPaused := slices.Contains(paused, loss.Job)
			if isPaused || loss.Job != job && len(a.Losers) < maxLosers {
				a.Losers = append(a.Losers, Loser{loss.Job.ID, loss.Job.User, isPaused, model.Duration(loss.Delay), cents(loss.Cost)})
			}
		}
		late := !job.Deadline.IsZero() && jobs[observed.KeyOf(a.For)].Entry.End.After(job.Deadline)
		// A booked start or pause is a promise, and is kept at any price. An early booking is no promise yet.
		// A running job's entry has a Reason if the pause is forced, as by a booking or a drain.
		promised := job.Booked != nil && !job.Booked.Early || job.Running != nil && jobs[observed.KeyOf(a.For)].Entry.Reason != ""
		a.Gain = cents(verdict.Gain)
		if a.Gain > 0 || promised || a.Gain == 0 && reserves && !late {
			kept = append(kept, a)
		}
	}
	slices.SortStableFunc(kept, func(a, b Advice) int { return cmp.Compare(b.Gain, a.Gain) })
	return kept, nil
}
