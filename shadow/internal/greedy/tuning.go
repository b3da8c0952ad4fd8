package greedy

// The simulator counts time in seconds, and so does every duration in this package.
const (
	minute = 60
	hour   = 60 * minute
)

// The values below were tuned for the least cost on five-sites and on the Chronus trace.

// How often the policy acts, and how far it looks.
const (
	// refreshEvery is how often all forecasts and weights are renewed. It matches the planner's cycle.
	refreshEvery = 30 * minute
	// roundEvery is the least time between two rounds of backfill, unless a job with a deadline arrives.
	// It matches the simulated scheduler's interval.
	roundEvery = 30
	// recheckEvery is how often pauses are considered again for a job that waits, when nothing else happens.
	recheckEvery = 5 * minute
	// Once no job has changed for quietAfter, the calls of the policy grow rarer, which keeps a replay fast. The time
	// to the next call is then the quiet time beyond quietAfter, divided by quietStepDivisor.
	quietAfter       = 7 * 24 * hour
	quietStepDivisor = 8
	// roundDepth is how many jobs from the head of the queue a round looks at.
	roundDepth = 2000
	// maxBookings is how many jobs without a deadline get a booking in one round. Jobs behind the last of them
	// can only take free GPUs, and have nobody paused.
	maxBookings = 20
)

// Meeting deadlines.
const (
	// A start is safe if the job meets its deadline even when it runs runtimeMargin times its forecast, plus
	// deadlineBuffer. A job forecast at 4 hours must start 1.25 * 4 hours + 10 minutes before its deadline.
	runtimeMargin  = 1.25
	deadlineBuffer = 10 * minute
	// spotStretch is a further factor on a run on spot nodes, for the work that is lost when they are reclaimed.
	spotStretch = 2
	// pauseNotice and rentNotice are how long before a job's last safe start others are paused for it, or nodes are
	// rented. Until then, other jobs may end early and make both needless.
	pauseNotice = 8 * hour
	rentNotice  = 30 * minute
	// Jobs are paused or nodes rented for a job only if at least minFitShare of its forecast run then lies before its
	// deadline. It is well below 1, since the forecast may be too long.
	minFitShare = 0.25
	// For headroomFor after a job came with no time to spare, one GPU in headroomDivisor is kept for the next such job.
	headroomFor     = hour
	headroomDivisor = 12
	// victimDeadlineWeight multiplies the risk that a paused job misses its own deadline. It is large because on a
	// full cluster that job waits not only for the one that it was paused for, but for all urgent ones that follow.
	victimDeadlineWeight = 100
)

// Jobs without a deadline.
const (
	// Pauses for such a job must gain more than minGainRatio times their cost.
	minGainRatio = 1.5
	// To have a job paused, such a job's delay must cost more than minDelayCostRatio times that of the victim. The gap
	// keeps two jobs from pausing each other in turn.
	minDelayCostRatio = 2
	// smallJobGPUs is the size up to which a job tries the slowest pools first while larger jobs wait, to leave
	// them the fast pools.
	smallJobGPUs = 64
	// minDelayCost is added to the cost of an hour's delay, so that even a job whose wait is free prefers to end early.
	minDelayCost = 1e-6
)

// Copying data between sites.
const (
	// A waiting job's data is sent to every site where the copy costs less than prefetchHours of the job's delay.
	prefetchHours = 0.5
	// copyShare is the share of a job's value that a copy may cost, to start the job on free GPUs at another site.
	copyShare = 0.5
	// copyAhead is how long before a booked start the job's data should arrive.
	copyAhead = hour
)
