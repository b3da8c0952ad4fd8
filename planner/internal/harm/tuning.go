package harm

import "time"

const (
	// keepLeversFor is how long a lever is remembered after the last read that showed it. A cluster reports a preemption within that time.
	keepLeversFor = 15 * time.Minute
	// takeBackTime is how long a lever is taken to have stayed in force after the last read that showed it.
	// The planner takes a lever back right after a read.
	takeBackTime = 10 * time.Second
)
