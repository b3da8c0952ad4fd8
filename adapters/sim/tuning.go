package sim

import "time"

// These constants set how the simulated cluster behaves. Times are in seconds. The figures of a built-in scenario are
// in that scenario's files.

// The scheduler, which follows Slurm.
const (
	// priorityPeriod is how often the jobs' ages are turned into priorities, as with Slurm's PriorityCalcPeriod.
	priorityPeriod = 5 * minute
	// usageHalfLife is the time after which a user's usage counts half for fair share. It is Slurm's default.
	usageHalfLife = 7 * day
	// requeueWait is how long Slurm keeps a requeued job from starting.
	requeueWait = 120
	// killGrace is how long a job can outlive its time limit: Slurm looks every 30 s, and then waits for KillWait.
	killGrace = 60
	// assumedLimit is how long a job without a time limit is expected to run. Slurm, too, assumes a year.
	assumedLimit = 365 * day
	// rentAfter is how long a job that may rent waits before the scheduler tries it in the cloud too. It applies only
	// with [Options.RentRule], under which the scheduler rents by itself, without a plan.
	rentAfter = hour
	// inferenceAhead is how far ahead [Cluster.Read] shows the nodes that are reserved for inference: for serving
	// models, which is work outside the queue.
	inferenceAhead = 7 * day
)

// checkpointEvery is how often a job that checkpoints does so by itself. A failure loses the work since then.
const checkpointEvery = 30 * minute

// Faults of nodes.
const (
	// meanTimeToFailure, of one node, is from InfiniteHBD, a published trace of a real GPU cluster: 584 faults on 400
	// servers in 349 days.
	meanTimeToFailure = 400.0 * 349 * day / 584
	// faultsHeadStart is how long before the first job the faults begin, so that the usual share of nodes is down
	// from the start.
	faultsHeadStart = 150 * day

	// meanSpotLife and meanSpotGap are from Bamboo, a published trace of spot instances: how long an instance lasted
	// before the cloud reclaimed it, and how long it took to be replaced.
	meanSpotLife = 98 * minute
	meanSpotGap  = 21 * minute
)

// endlessBlock is the length from which a snapshot's block has no known end. A snapshot gives such a block a year.
const endlessBlock = 360 * 24 * time.Hour

// Limits on a scenario.
const (
	// maxYears bounds the time between the first and the last submission, since a replay keeps figures for each day.
	maxYears = 100
	// maxGPUs bounds a fleet that is given by its size.
	maxGPUs = 1 << 20
)
