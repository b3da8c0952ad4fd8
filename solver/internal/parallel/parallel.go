// Package parallel runs one function on several threads.
package parallel

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Run calls do for each thread from 0 on, and waits for them all. If one panics, so does Run, in the
// caller's goroutine: there it can be recovered, and fails one plan and not the whole process.
func Run(threads int, do func(thread int)) {
	var wg sync.WaitGroup
	var failure atomic.Pointer[string]
	guarded := func(thread int) {
		defer func() {
			if cause := recover(); cause != nil {
				failure.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
			}
		}()
		do(thread)
	}
	for thread := 1; thread < threads; thread++ {
		wg.Go(func() { guarded(thread) })
	}
	guarded(0)
	wg.Wait()
	if cause := failure.Load(); cause != nil {
		panic(*cause)
	}
}
