package fairshare

import "time"

const (
	// refreshEvery is how often, in seconds, the jobs' weights, charges and protection are renewed.
	refreshEvery = 5 * 60
	// To have a running job paused, a waiting job needs more than minWeightRatio times that job's weight. This comes on
	// top of the bonus that the planner's weights give a running job, and keeps two jobs from pausing each other in
	// turn.
	minWeightRatio = 1.25
	// shortLimit is the longest time limit of a short job, such as one for debugging. Short jobs go ahead of the others.
	shortLimit = 15 * time.Minute
	// unlimitedLength is how long a job without a time limit is taken to run, as in the simulated scheduler.
	unlimitedLength = 365 * 24 * time.Hour
	// largeGangDivisor makes a gang large if it needs at least 1/largeGangDivisor of its pool's nodes.
	largeGangDivisor = 4
)

// These jobs go ahead of all that go by their weight, the highest priority first.
const (
	// priorityCleared is for a job whose victims are writing their checkpoints, so that no other takes their GPUs.
	priorityCleared   = 4
	priorityShort     = 3
	priorityLargeGang = 2
)
