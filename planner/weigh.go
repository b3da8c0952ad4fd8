package planner

import (
	"cmp"
	"math"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/gain"
	"dayahead/planner/internal/steer"
)

// mostLosers bounds those that a piece of advice names, beside the jobs that it pauses.
const mostLosers = 10

// weigh gives proposals their gain and their losers, and returns those that are worth it, most gain first.
// A reservation that loses nothing is among them: it insures a start that a scheduler may fail to keep.
func weigh(v steer.View, proposals []Advice) ([]Advice, error) {
	if len(proposals) == 0 {
		return nil, nil
	}
	scale, err := gain.New(v)
	if err != nil {
		return nil, err
	}
	s, cents := sightingOf(v), func(x float64) float64 { return math.Round(100*x) / 100 }
	var worthy []Advice
	for _, a := range proposals {
		var paused []*model.Job
		for _, id := range a.victims() {
			paused = append(paused, s[keyOf(id)].Planned)
		}
		worth, losses := scale.Weigh(append([]*model.Job{s[keyOf(a.For)].Planned}, paused...)...)
		for _, loss := range losses {
			if isPaused := slices.Contains(paused, loss.Job); isPaused || len(a.Losers) < mostLosers {
				a.Losers = append(a.Losers, Loser{loss.Job.ID, loss.Job.User, isPaused, model.Duration(loss.Delay), cents(loss.Cost)})
			}
		}
		reserves := slices.ContainsFunc(a.Actions, func(x model.Action) bool { return x.Kind == model.ActionReservation })
		if a.Gain = cents(worth); a.Gain > 0 || a.Gain == 0 && reserves {
			worthy = append(worthy, a)
		}
	}
	slices.SortStableFunc(worthy, func(a, b Advice) int { return cmp.Compare(b.Gain, a.Gain) })
	return worthy, nil
}
