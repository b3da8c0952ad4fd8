package kube

import (
	"fmt"
	"runtime/debug"
)

// RecoverPanic wraps work so that it returns a panic as an error. Each goroutine of the adapter needs this wrapper.
// Without it, one odd object would end the process, and so the steering of all other clusters.
func RecoverPanic(work func() error) func() error {
	return func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic, which is a bug in Dayahead: %v\n%s", cause, debug.Stack())
			}
		}()
		return work()
	}
}
