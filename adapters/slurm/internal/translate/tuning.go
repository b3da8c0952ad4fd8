package translate

import "time"

// poolShapeFactor is by what factor CPUs or memory may differ between the nodes of one pool. With 1.4, nodes of 64
// and 80 CPUs share a pool, and nodes of 96 get their own, since 1.4 × 64 is about 90. The factor is generous because
// a run never spans pools. Each node keeps its own CPUs and memory either way.
const poolShapeFactor = 1.4

// assumedGPUsPerNode sizes a job that names only its total of GPUs, when the cluster's nodes are not known.
// Eight is the commonest size of a node.
const assumedGPUsPerNode = 8

// shortNodeSet is the size up to which a node set leaves out a job's excluded nodes by itself. So short a list costs
// little, and is easier to read than two.
const shortNodeSet = 64

// How many waiting tasks of arrays are listed as jobs of their own. The rest of an array is one job that is
// left alone, so that a huge array cannot swamp the plan.
const (
	// maxTasksInAll is shared equally among the waiting arrays: of 100 arrays, 200 tasks each are listed.
	maxTasksInAll = 20_000
	// maxTasksPerArray and minTasksPerArray bound each array's share.
	maxTasksPerArray = 1000
	minTasksPerArray = 20
	// maxThrottleRounds times an array's throttle is the most of its tasks that are planned: 80 tasks for
	// --array=1-999%4. Later tasks are too far off to plan.
	maxThrottleRounds = 20
)

// How far a recurring reservation is followed.
const (
	// recurrenceHorizon is past the longest horizon of a plan.
	recurrenceHorizon = 15 * 24 * time.Hour
	// magneticLookAhead is how soon a magnetic reservation must begin for the jobs that it may draw to be left alone.
	magneticLookAhead = 24 * time.Hour
	// maxOccurrences ends an hourly reservation after three days.
	maxOccurrences = 72
)

// Bounds on figures that no real cluster has.
const (
	// maxGPUsPerHost is the most GPUs that a node may claim and still be planned with.
	maxGPUsPerHost = 1024
	// maxRequestedGPUs bounds a request's GPUs, nodes and CPUs per GPU. maxRequestedOther bounds its tasks, CPUs
	// and megabytes per CPU or GPU. Products of larger figures could overflow, and so pass for a small request.
	maxRequestedGPUs  = 1 << 20
	maxRequestedOther = 1 << 30
	// maxOtherGRES is the most names of GRES other than GPUs that a state counts.
	maxOtherGRES = 32
	// maxDependencies is the most jobs that one job may wait for and still be planned.
	maxDependencies = 1000
	// maxAccountDepth is how many levels of parent accounts are searched for caps. It guards against a circle.
	maxAccountDepth = 32
)

// maxUnsampledStep is how long a job's step may run without a figure for its use of GPUs, before the whole job's use
// counts as unknown. Slurm samples at intervals, so a shorter step may simply have been missed.
const maxUnsampledStep = time.Minute

// endTimeTolerance allows for clocks that differ a little. If a requeued job is stopping and its end lies further
// ahead than this, the end belongs to its next run.
const endTimeTolerance = 30 * time.Second

// requeueGap tells a requeue from a new job with the same id and user. A requeue is submitted within this time of the
// earlier run's end.
const requeueGap = time.Hour

// roundingTolerance keeps the rounding error of a share of GPUs from adding or losing a whole GPU.
const roundingTolerance = 1e-9
