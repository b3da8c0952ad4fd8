package translate

import "time"

// poolShapeFactor is by what factor CPUs or memory may differ between the nodes of one pool. With 1.4, nodes of
// 64 and 80 CPUs share a pool, and nodes of 96 get their own. A run never spans pools, so a split costs more
// than planning with the smallest node's shape does.
const poolShapeFactor = 1.4

// assumedGPUsPerNode sizes a job that names only its total of GPUs, when the cluster's nodes are not known.
// Eight is the commonest size of a node.
const assumedGPUsPerNode = 8

// How many waiting tasks of arrays are listed as jobs of their own. The rest of an array is one job that is
// left alone, so that a huge array cannot swamp the plan.
const (
	// maxTasksInAll is shared equally among the waiting arrays: of 100 arrays, 200 tasks each are listed.
	maxTasksInAll = 20_000
	// maxTasksPerArray and minTasksPerArray bound each array's share.
	maxTasksPerArray = 1000
	minTasksPerArray = 20
	// maxThrottleRounds is how many times its throttle an array has tasks planned: 80 tasks for a throttle of 4.
	// Later tasks are too far off to plan.
	maxThrottleRounds = 20
)

// How far a recurring reservation is followed.
const (
	// recurrenceHorizon is past the longest horizon of a plan.
	recurrenceHorizon = 15 * 24 * time.Hour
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
	// maxDependencies is the most jobs that one job may wait for and still be planned.
	maxDependencies = 1000
	// maxAccountDepth is how many levels of parent accounts are searched for caps. It ends a circle.
	maxAccountDepth = 32
)

// maxUnsampledStep is how long a step may run without a figure for its use of GPUs. Slurm samples at intervals,
// so a shorter step may simply have been missed.
const maxUnsampledStep = time.Minute

// endTimeTolerance is how far in the future the end of a stopping job may lie and still be that of the run that
// is ending, as clocks differ a little.
const endTimeTolerance = 30 * time.Second

// requeueGap is within how long of one run's end a record with the same id and user must have been submitted to
// count as a requeue of that job.
const requeueGap = time.Hour

// roundingTolerance keeps the rounding error of a share of GPUs from adding or losing a whole GPU.
const roundingTolerance = 1e-9
