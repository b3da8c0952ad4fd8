package draft

import "time"

// A job's weight.
const (
	// ageWeightRatio is the weight of a job that has waited for the whole ageing time divided by that of a new job.
	ageWeightRatio = 1.25
)

// Quantiles of the forecast of a job's run time. At a quantile of 0.9, nine jobs in ten need no more than the forecast.
const (
	// safeQuantile is used where a longer run does harm: a missed deadline, or a job killed at its time limit.
	safeQuantile = 0.99
	// lowQuantile and highQuantile give the ranges that are shown around planned times.
	lowQuantile  = 0.1
	highQuantile = 0.9
)

// The margin before a deadline.
const (
	// marginSlots is the part of the margin that every job gets, in slots. It covers the rounding of times to slots,
	// and is also allowed for before a deadline at which the scheduler would cancel the job.
	marginSlots = 2
	// marginPerDoubling is the share of its run time that a 1-GPU job gets as margin, and that each doubling of
	// the GPUs adds. A larger job takes longer to find room again.
	marginPerDoubling = 0.08
)

// Jobs that are ending or being paused.
const (
	// checkpointOverrun is how many times the configured checkpoint time a job may take after the signal to pause.
	// After that it counts as having ignored the signal.
	checkpointOverrun = 3
	// longestRequeueWait is the longest that a scheduler is assumed to delay a requeued job. If the job may start
	// only later than that, the delay is taken to be its owner's begin time.
	longestRequeueWait = 5 * time.Minute
	// overdueSlots is the most slots for which a job past its expected end is expected to keep its nodes. Its scheduler
	// is about to end it, however long the time between cycles is.
	overdueSlots = 6
	// shortestStop is the least time for which a stopping job is expected to keep its nodes. Most free them within seconds.
	shortestStop = time.Minute
)

// mostObjections is how many pools are named in the reason why a job fits nowhere. It keeps the message short.
const mostObjections = 3
