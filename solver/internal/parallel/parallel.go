// Package parallel runs one function on several threads.
package parallel

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Run calls do once for each thread, numbered from 0, and waits for them all. If a call panics, so does Run, in the
// caller's goroutine. There the panic can be recovered, so it fails one plan and not the whole process.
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

// Each calls do for each task from 0 up to count, on whichever of the threads is free.
func Each(threads, count int, do func(thread, task int)) {
	var next atomic.Int64
	Run(max(1, min(threads, count)), func(thread int) {
		for task := int(next.Add(1)) - 1; task < count; task = int(next.Add(1)) - 1 {
			do(thread, task)
		}
	})
}
