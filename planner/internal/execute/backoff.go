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

// A lever that is refused too often in a row rests, twice as long each time, up to longestRest.
const longestBackOff = 6 * time.Hour

// backOffs has the levers that a cluster has refused since it last took them.
type backOffs map[observed.Lever]backOff

type backOff struct {
	count int
	until time.Time
}

func (r backOffs) note(at observed.Lever, err error, now time.Time, c *settings.Config) {
	if err == nil {
		delete(r, at)
		return
	}
	next := backOff{count: r[at].count + 1, until: now}
	if beyond := next.count - c.MostRefusals; c.MostRefusals > 0 && beyond >= 0 {
		next.until = now.Add(min(longestBackOff, 8*min(time.Duration(c.Tick), longestBackOff)<<min(beyond, 12)))
	}
	r[at] = next
}

func (r backOffs) isBackedOff(at observed.Lever, now time.Time) bool {
	return len(r) > 0 && now.Before(r[at].until)
}

// forget drops the levers that have not been asked for in a long time.
func (r backOffs) forget(now time.Time) {
	maps.DeleteFunc(r, func(_ observed.Lever, x backOff) bool { return now.Sub(x.until) > longestBackOff })
}

// dropBackedOff leaves out the taking back of levers that rest. Steering does not ask for more on them.
func (e *Executor) dropBackedOff(moves []steer.Move, now time.Time) []steer.Move {
	if len(e.backOffs) == 0 {
		return moves
	}
	for i := range moves {
		moves[i].Actions = slices.DeleteFunc(moves[i].Actions, func(a model.Action) bool { return e.backOffs.isBackedOff(observed.LeverOf(a.Job, a.Kind), now) })
	}
	return moves
}
