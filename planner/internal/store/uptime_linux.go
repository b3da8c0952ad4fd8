package store

import (
	"time"

	"golang.org/x/sys/unix"
)

// uptime is the clock for leases. It cannot be set, and unlike Go's monotonic clock it goes on while the machine is suspended.
func uptime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &t) // Every kernel that Go runs on has it.
	return time.Duration(t.Nano())
}
