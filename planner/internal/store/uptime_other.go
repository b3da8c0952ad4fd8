//go:build !linux

package store

import "time"

var started = time.Now()

func uptime() time.Duration { return time.Since(started) }
