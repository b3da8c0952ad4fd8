package steer

import "time"

// pace has the spans that steering goes by. The figures are those of a cycle of 30 minutes, a slot of
// 5 minutes and a horizon of a day.
type pace struct {
	slot time.Duration
	// due is how far ahead a start is steered for: 30 minutes.
	due time.Duration
	// window is how long a launch window stays open: 15 minutes.
	window time.Duration
	// A hold reaches from shortestHold to longestHold ahead, and is renewed when less than renewHold
	// is left: 5, 45 and 10 minutes.
	shortestHold, longestHold, renewHold time.Duration
	// headStart is how far ahead a planned start puts a job with a deadline before those without, and
	// wayBack how far ahead a paused job is booked: 4 hours.
	headStart, wayBack time.Duration
	// copyAhead is how long before it is needed a copy should end, since room mostly comes sooner than forecast: 2 hours.
	copyAhead time.Duration
	// With less slack than thinSlack a job is booked, and with less than pressing it is fitted at once: an hour, and half.
	thinSlack, pressing time.Duration
}

// reaction is what a scheduler may take to start a job, or a planner to come round again, however short the slot.
const reaction = 2 * time.Minute

func paceOf(v *View) pace {
	slot, horizon := time.Duration(v.Snapshot.Policy.Slot), time.Duration(v.Snapshot.Policy.Horizon)
	// Ticks mend the plan once a slot, so a rare cycle is no reason to steer further ahead.
	due := 6 * slot
	if v.Cycle > 0 {
		due = min(due, max(v.Cycle, 2*slot))
	}
	// How far to look ahead depends on how long jobs run, which the horizon tells best.
	ahead := max(due, horizon/48)
	p := pace{
		slot: slot, due: due, window: max(due/2, reaction),
		shortestHold: max(slot, 3*v.Tick, reaction/2), longestHold: max(min(due*3/2, 45*time.Minute), 9*v.Tick, reaction),
		headStart: 8 * ahead, wayBack: 8 * ahead, copyAhead: 4 * ahead, thinSlack: 2 * ahead, pressing: ahead,
	}
	p.renewHold = p.longestHold * 2 / 9
	return p
}

// Pressing returns the slack below which a new job should not wait for the next slot.
func (v *View) Pressing() time.Duration { return paceOf(v).pressing }
