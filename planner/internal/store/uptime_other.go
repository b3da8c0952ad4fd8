//go:build !linux

package store

import "time"

var started = time.Now()

// uptime is the clock for leases. Outside Linux it is Go's monotonic clock, which may stand still while the machine is suspended.
func uptime() time.Duration { return time.Since(started) }
