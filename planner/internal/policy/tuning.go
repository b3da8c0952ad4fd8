package policy

import "time"

// The cost of a job's delay, without budgets. The values were chosen on other weeks of the logs than those in docs/simulation.md.
const (
	// costPerJob is what a job counts for beside its GPUs, as a share of the mean job's GPUs. More shortens the mean wait, and
	// lengthens the waits of large jobs.
	costPerJob = 0.2
	// costAtPatience is how much a job's impatience has grown when it has waited for all its patience.
	costAtPatience = 10
	// gangHeadStart is what a new gang would add to its impatience if it needed all its home pools.
	gangHeadStart = 2
	// gangImpatience is the share of its patience that a gang would lack if it needed all its home pools.
	gangImpatience = 0.8
	// maxImpatience is reached at 32 times the patience. It keeps the weights of new jobs from vanishing beside that of one
	// which has waited for months.
	maxImpatience = 10_000
	// leastWaitingPrice lets a job rise in the line even if waiting costs nothing in its class.
	leastWaitingPrice = 0.01
	// runTimeAllowance is added to each forecast, since the shortest are the least reliable.
	runTimeAllowance = 15 * time.Minute
)

// The weights of jobs under budgets. The jobs of all teams stand in one line, in which those of the team that has used least
// of its budget come first. A job's weight lies in one of two bands, and is the lower the more GPUs are ahead of it in line.
const (
	// leastChargedWeight is the bottom of the band of charged work, whose top is 1.
	leastChargedWeight = 0.4
	// These bound the band of free work.
	leastFreeWeight, mostFreeWeight = 0.01, 0.1
	// halvingsPerFleet is how often a job's height above the bottom of its band halves, for each whole fleet of GPUs
	// that is ahead of it in line.
	halvingsPerFleet = 2
	// waitingFactor lowers the weight of a waiting job, so that a small lead does not make it replace a running one.
	waitingFactor = 0.8
)

const (
	// leastPauseGain is what a pause must gain under budgets, in GPU-hours at weight 1. It keeps tiny jobs from pausing others.
	leastPauseGain = 1.5
	// packingThresholdDivisor lowers the pause threshold for each GPU if the job is paused only to pack it onto another node.
	// That threshold stands for the wait to get nodes again, and a packed job has its new node booked.
	packingThresholdDivisor = 18
	// largeGangFraction is the part of its pools' GPUs from which a gang is large. Such a gang starts
	// only if nodes are drained for it, and each job that passes it puts that off.
	largeGangFraction = 0.25
	// A gang is near enough to the front of the line to be booked if the jobs ahead of it need less than bookWithinFraction
	// of the own GPUs.
	bookWithinFraction = 0.5
	// capTurnover limits the budget that is set aside for jobs under one cap. With a cap of 32 GPUs, jobs of up to 64 GPUs
	// get some, since jobs that end within the turn are followed by others. The rest would not start in this turn.
	capTurnover = 2
	// mostOrderTiers bounds the tiers that the policy makes up to keep the plan to a scheduler's order, since each slows
	// the solver. The head of the queue gets them. Behind the last, the plan may reorder jobs that steering will not.
	mostOrderTiers = 100
	// leastHeadroomGPUs is the GPUs that a pool's short jobs need in a busy hour, below which no node is kept for them.
	leastHeadroomGPUs = 1
)
