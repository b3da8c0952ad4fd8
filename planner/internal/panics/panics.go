// Package panics keeps a bug in one job, read or cycle from ending the whole process.
package panics

import (
	"fmt"
	"runtime/debug"
)

// Catch calls work and returns its error. If work panics, Catch returns an error with the panic's value and stack.
func Catch(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic, which is a bug in Dayahead: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
