// Package skew compares this machine's clock with a cluster's. With a wrong clock, Dayahead would hold jobs for too
// long, pause them for deadlines that are far off, and mistime the dead-man switch.
package skew

import (
	"fmt"
	"time"
)

// Between returns the least amount by which a cluster's clock is ahead of this machine's; a negative result means
// behind. asked and answered are this machine's times before and after a request, and shown is the cluster's time in
// the answer. The result is zero if shown lies between the two, or is the zero time.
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

// Check fails if a cluster's clock is too far ahead, or behind, for Dayahead to steer the cluster.
func Check(ahead time.Duration) error {
	if ahead.Abs() <= maxSkew {
		return nil
	}
	side := "ahead of"
	if ahead < 0 {
		side = "behind"
	}
	return fmt.Errorf("its clock is %s %s this machine's; set both by NTP", ahead.Abs().Round(time.Minute), side)
}

// Warnings is Check for a cluster that is only watched, and so is planned all the same. It returns one warning or none.
func Warnings(ahead time.Duration) []string {
	if err := Check(ahead); err != nil {
		return []string{err.Error() + ", since the plan's times are wrong until then"}
	}
	return nil
}
