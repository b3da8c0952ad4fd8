// Package skew holds this machine's clock against a cluster's. By a wrong clock, Dayahead would hold
// jobs for too long, pause them for deadlines that are far off, and mistime the dead-man switch.
package skew

import (
	"fmt"
	"time"
)

const most = time.Minute

// Between returns the least by which a cluster's clock is ahead, if it showed a time between a question
// and its answer. It is zero if it showed none.
func Between(asked, shown, answered time.Time) time.Duration {
	switch {
	case shown.IsZero():
	case shown.Before(asked):
		return shown.Sub(asked)
	case shown.After(answered):
		return shown.Sub(answered)
	}
	return 0
}

// Check fails if a cluster's clock is too far ahead, or behind, to steer it.
func Check(ahead time.Duration) error {
	if ahead.Abs() <= most {
		return nil
	}
	side := "ahead of"
	if ahead < 0 {
		side = "behind"
	}
	return fmt.Errorf("its clock is %s %s this machine's; set both by NTP", ahead.Abs().Round(time.Minute), side)
}
