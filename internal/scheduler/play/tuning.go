package play

// Times are in seconds.

// Slurm's defaults, for a cluster that does not tell its settings.
const (
	defaultBackfillInterval = 30
	defaultBackfillDepth    = 500
	defaultPriorityPeriod   = 5 * 60
	// queueDepth is default_queue_depth: how many jobs that cannot start are tried after each event.
	queueDepth = 100
	// requeueWait is how long Slurm keeps a preempted job from starting again.
	requeueWait = 120
	// noLimit is the time limit that Slurm assumes for a job without one.
	noLimit = 365 * 24 * 60 * 60
)

// Kueue does not tell how often it samples usage.
const (
	// longestSampling is Kueue's default. A site with a short half-life is taken to sample samplesInHalfLife times in it.
	longestSampling   = 5 * 60
	samplesInHalfLife = 100
	// leastWeight stands for a LocalQueue's weight of zero, which puts it behind all others.
	leastWeight = 1e-9
)

// These bound the work of a play.
const (
	// roundsPerElapsedTime sets the least time between two rounds of backfill: 1/40 of the time that the play has covered.
	roundsPerElapsedTime = 40
	// A round of backfill books at most mostBooked jobs in a pool. A booking takes time in proportion to the pool's
	// nodes, so a pool of n nodes gets bookedNodes/n bookings if that is less.
	mostBooked  = 50
	bookedNodes = 1000
	// mostEffort is how many nodes the searches of one play may look at, which takes about a second.
	mostEffort = 30_000_000
	// mostArrivals is how many jobs arrive in one play.
	mostArrivals = 20_000
	// mostPreemptees is how many QOS or partitions a play can tell apart as victims.
	mostPreemptees = 64
)

// evictionTime is how long Kueue takes to free a preempted job's quota, which it does before the pods have stopped. That
// was measured at one to three seconds.
const evictionTime = 2

// stoppingTime is how long a job that is stopping is taken to keep its nodes.
const stoppingTime = 30

// mostGPUsOfAHold bounds a hold's share of a node, which is a float from outside.
const mostGPUsOfAHold = 10_000

// mostPriority bounds a priority, so that no sum with a boost overflows.
const mostPriority = 1 << 50
