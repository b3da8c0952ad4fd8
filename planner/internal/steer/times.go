package steer

import "time"

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// fromHours returns a duration of at most about a century, so that sums of such durations do not overflow.
func fromHours(hours float64) time.Duration {
	const century = 1e6 // In hours.
	return time.Duration(min(hours, century) * float64(time.Hour))
}

// formatTime is for the reasons of actions.
func formatTime(t time.Time) string { return t.UTC().Format("15:04 MST") }
