package demo

import "time"

const (
	// days is the length of the scenario. At the default speed it lasts for over ten real hours.
	days = 28
	// startTimeOfDay is when, after the scenario's warm-up, the planner takes over.
	startTimeOfDay = 14 * time.Hour
	// solveTime is the real time for each search. It is short, since the simulated clock stands meanwhile.
	solveTime = 2 * time.Second
	// keptCycles is two days of half-hourly cycles, which bounds the store in memory.
	keptCycles = 2 * 48
	// clockInterval is the real time between two moves of the simulated clock.
	clockInterval = 250 * time.Millisecond
)
