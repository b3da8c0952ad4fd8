package shadow

import "time"

// Fitting the simulated scheduler to a history's real starts.
const (
	// busyTolerance is how far the share of busy GPUs may be from the real one in a good fit: 0.02 is 2 points.
	busyTolerance = 0.02
	// waitTolerance is how far the p90 wait may be from the real one in a good fit, as a share of the real one.
	waitTolerance = 0.2
	// waitNoise is a difference in waits that says nothing, since it is within one round of a real scheduler.
	waitNoise = time.Minute
	// minFitGain is how much a setting must lower the misfit to be kept. The misfit is the distance between simulated
	// and real figures, in units of the tolerances above. This stops noise from leading the fit away from the defaults.
	minFitGain = 0.05
	// maxJobsOverAllReplays bounds the fit's run time: a history of 100,000 jobs is replayed at most 10 times. Whatever
	// the size of the history, that limit on replays lies between minFitReplays and maxFitReplays.
	maxJobsOverAllReplays = 1_000_000
	minFitReplays         = 5
	maxFitReplays         = 50
)

// Advancing a replay. All times are simulated.
const (
	// baselineStep is how far a replay without the planner goes between two checks for cancellation and progress.
	baselineStep = time.Hour
	// Once no job has come, started or ended for quietAfter, the steps grow. A step is then the quiet time so far
	// divided by quietStepDivisor, so that a gap of years in a history takes little longer than one of weeks.
	quietAfter       = 7 * 24 * time.Hour
	quietStepDivisor = 8
	// stuckAfter is how long jobs may wait on an empty cluster before they count as stuck.
	// It is longer than any repair of a node, and than any time for which nodes are reserved for inference.
	stuckAfter = 366 * 24 * time.Hour
	// maxStartsPerJob is how often, on average, the remaining jobs may start while none ends before they count as stuck.
	maxStartsPerJob = 500
)

const (
	// debugJobLimit is the longest time limit of a job whose wait counts as a debug job's.
	debugJobLimit = 15 * time.Minute
	// maxNamedJobs is how many unrunnable jobs get a warning of their own, to keep the output short.
	maxNamedJobs = 10
	// maxNamedOwners is how many users the table of delays lists. The JSON has them all.
	maxNamedOwners = 5
)
