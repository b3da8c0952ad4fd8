package kube

import (
	"fmt"
	"runtime/debug"
)

// Survive has work return a panic as an error. Each goroutine of the adapter's needs it, or one odd
// object would end the process, and with it the steering of all other clusters.
func Survive(work func() error) func() error {
	return func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic, which is a bug in Dayahead: %v\n%s", cause, debug.Stack())
			}
		}()
		return work()
	}
}
