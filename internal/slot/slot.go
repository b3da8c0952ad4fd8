// Package slot converts between times and slots, the plan's unit of time.
//
// Slot 0 begins at the snapshot's Now. With Now at 09:00 and slots of 5 minutes, slot 2 lasts from 09:10 until 09:15.
// A length is always rounded up: 11 minutes of work take 3 slots.
//
// Package model has its own copy of this arithmetic, so that its check of a plan does not depend on the code that made the plan.
package slot

import (
	"math"
	"time"

	"dayahead/model"
)

// Never is a slot later than any that matters. Sums of a few do not overflow.
const Never = math.MaxInt32

// epsilon, in slots, keeps the rounding error of a float from adding or losing a whole slot.
const epsilon = 1e-9

// Ceil rounds a fractional number of slots up. The result may be negative or above Never.
func Ceil(slots float64) int { return int(math.Ceil(slots - epsilon)) }

// Floor rounds a fractional number of slots down. The result may be negative or above Never.
func Floor(slots float64) int { return int(math.Floor(slots + epsilon)) }

// Grid is the slots of one snapshot. Every slot or number of slots that its methods return as an int is from 0 to Never.
type Grid struct {
	now     time.Time
	length  time.Duration
	hours   float64 // length, in hours
	horizon int
}

// GridOf returns the grid of a snapshot whose policy is valid: its slot is a positive number of whole seconds.
func GridOf(s *model.Snapshot) Grid {
	return Grid{
		now:     s.Now,
		length:  time.Duration(s.Policy.Slot),
		hours:   s.Policy.Slot.Hours(),
		horizon: int(s.Policy.Horizon / s.Policy.Slot),
	}
}

// Horizon returns the number of slots that the plan covers.
func (g Grid) Horizon() int { return g.horizon }

// Count returns the number of slots that a duration takes, rounded up.
func (g Grid) Count(d model.Duration) int { return g.CountHours(d.Hours()) }

// CountHours is Count for a duration in hours.
func (g Grid) CountHours(hours float64) int { return Ceil(clamp(hours / g.hours)) }

// Hours returns the length of a number of slots.
func (g Grid) Hours(slots int) float64 { return float64(slots) * g.hours }

// RoundUp returns the duration of the whole slots that some hours take. It stops at a century, to fit a time.Duration.
func (g Grid) RoundUp(hours float64) time.Duration {
	const century = 100 * 365 * 24
	return time.Duration(Ceil(min(hours, century)/g.hours)) * g.length
}

// Offset returns the slots from the snapshot's Now to t, not rounded. It is negative for a time in the past.
// Unlike time.Time.Sub, it is right for any year.
func (g Grid) Offset(t time.Time) float64 {
	seconds := float64(t.Unix()-g.now.Unix()) + float64(t.Nanosecond()-g.now.Nanosecond())/1e9
	return seconds / 3600 / g.hours
}

// AtOrAfter returns the first slot that begins at or after t. That is 0 for a time in the past, or the zero time.
func (g Grid) AtOrAfter(t time.Time) int { return Ceil(clamp(g.Offset(t))) }

// Containing returns the slot in which t lies. That is 0 for a time in the past, or the zero time.
func (g Grid) Containing(t time.Time) int { return Floor(clamp(g.Offset(t))) }

// Time returns when a slot begins. The slot may be negative.
func (g Grid) Time(slot int) time.Time {
	seconds := int64(slot) * int64(g.length/time.Second)
	return time.Unix(g.now.Unix()+seconds, int64(g.now.Nanosecond())).In(g.now.Location())
}

func clamp(slots float64) float64 { return min(Never, max(0, slots)) }
