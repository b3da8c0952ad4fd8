package render

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"dayahead/model"
)

// Money formats a cost with two decimals and no currency: 1,234.50.
func Money(amount float64) string { return humanize.FormatFloat("#,###.##", amount) }

// signedMoney formats a change in cost with its sign. A change that rounds to zero is +0.00.
func signedMoney(amount float64) string {
	if amount <= -0.005 {
		return Money(amount)
	}
	return "+" + Money(max(0, amount))
}

// Count returns a number with its noun, such as "1 job" or "1,200 jobs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(humanize.Comma(int64(n)), " ", noun)
}

// gpuHours formats GPU-hours, with a decimal only for small amounts: 12.5, but 1,250.
func gpuHours(hours float64) string {
	if hours < wholeGPUHoursFrom {
		return strconv.FormatFloat(hours, 'f', 1, 64)
	}
	return humanize.Comma(int64(math.Round(hours)))
}

// formatWait formats a wait that is given in seconds, such as 1m30s or 2h5m.
func formatWait(seconds float64) string {
	wait := time.Duration(seconds * float64(time.Second)).Round(time.Second)
	if wait > wholeMinutesAbove {
		wait = wait.Round(time.Minute)
	}
	return model.Duration(wait).String()
}

// dateAndTime formats a local time in full: 2026-03-03 18:00 CET.
func dateAndTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

// dayAndTime formats a local time as "Mar 3 18:00", and the zero time as "".
func dayAndTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("Jan 2 15:04")
}

// timeOfDay formats a local time as "18:00", with its day if that is not the day of now, and the zero time as "".
func timeOfDay(t, now time.Time) string {
	if t.IsZero() {
		return ""
	}
	t, now = t.Local(), now.Local()
	if t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format("15:04")
	}
	return t.Format("Jan 2 15:04")
}
