package execute

import (
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/steer"
)

// backOffs has the levers that their scheduler has refused since it last accepted a write to them.
type backOffs map[observed.Lever]backOff

type backOff struct {
	// count is the number of refusals in a row.
	count int
	// until is when the lever may be tried again.
	until time.Time
}

// record notes the result of an action. Success clears the lever's count. From config.MostRefusals refusals in a row on,
// the lever is backed off: at first for firstBackOffTicks ticks, and twice as long after each further refusal, up to maxBackOff.
// With 8 ticks of 30 seconds, that is 4 minutes, then 8, then 16.
func (b backOffs) record(lever observed.Lever, err error, now time.Time, config *settings.Config) {
	if err == nil {
		delete(b, lever)
		return
	}
	next := backOff{count: b[lever].count + 1, until: now}
	if beyond := next.count - config.MostRefusals; config.MostRefusals > 0 && beyond >= 0 {
		first := firstBackOffTicks * min(time.Duration(config.Tick), maxBackOff)
		next.until = now.Add(min(maxBackOff, first<<min(beyond, maxBackOffDoublings)))
	}
	b[lever] = next
}

func (b backOffs) isBackedOff(lever observed.Lever, now time.Time) bool {
	return len(b) > 0 && now.Before(b[lever].until)
}

// forget drops the levers whose back-off ended more than maxBackOff ago, and which have not been tried since.
func (b backOffs) forget(now time.Time) {
	maps.DeleteFunc(b, func(_ observed.Lever, x backOff) bool { return now.Sub(x.until) > maxBackOff })
}

// dropBackedOff removes the actions on levers that are backed off. Those can only be undos, since steering never sets such a lever.
func (e *Executor) dropBackedOff(moves []steer.Move, now time.Time) []steer.Move {
	if len(e.backOffs) == 0 {
		return moves
	}
	isBackedOff := func(a model.Action) bool { return e.backOffs.isBackedOff(observed.LeverOf(a.Job, a.Kind), now) }
	for i := range moves {
		moves[i].Actions = slices.DeleteFunc(moves[i].Actions, isBackedOff)
	}
	return moves
}
