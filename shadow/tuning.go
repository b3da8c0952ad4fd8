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
	// minFitGain is how much a setting must lower the misfit, in tolerances, to be kept. It stops noise from
	// leading the fit away from the defaults.
	minFitGain = 0.05
	// maxFitJobs bounds the fit's run time: the number of jobs, summed over all its replays. Whatever the size of
	// the history, the fit is allowed from minFitReplays to maxFitReplays.
	maxFitJobs    = 1_000_000
	minFitReplays = 5
	maxFitReplays = 50
)

// Advancing a replay. All times are simulated.
const (
	// baselineStep is how far a replay without the planner goes between two checks for cancellation and progress.
	baselineStep = time.Hour
	// quietAfter is how long no job must have come, started or ended before the steps grow. A step is then the quiet
	// time so far over quietStepDivisor, so that a gap of years in a history takes little longer than one of weeks.
	quietAfter       = 7 * 24 * time.Hour
	quietStepDivisor = 8
	// stuckAfter is how long jobs may wait on an empty cluster before they count as stuck.
	// It is longer than any repair or block of inference.
	stuckAfter = 366 * 24 * time.Hour
	// maxStartsPerJob is how often, on average, the remaining jobs may start while none ends before they count as stuck.
	maxStartsPerJob = 500
)

const (
	// debugJobLimit is the longest time limit of a job whose wait counts as a debug job's.
	debugJobLimit = 15 * time.Minute
	// maxClockSkew is how far the scheduler's clock may be behind ours when a real start is held against a forecast.
	maxClockSkew = time.Minute
	// maxNamedJobs is how many unrunnable jobs get a warning of their own, to keep the output short.
	maxNamedJobs = 10
)
