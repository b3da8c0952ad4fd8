package policy

// The weights of jobs under budgets. A job's weight falls within its band as more GPUs are ahead of it in line.
// A band is a range of weights. The bands do not overlap, so charged work always goes before owed work, and owed work before
// other free work. Owed work is the free work of a team that has had less than its share.
const (
	// leastChargedWeight is the bottom of the band of charged work, whose top is 1.
	leastChargedWeight = 0.4
	// mostOwedWeight is the top of the band of owed work.
	// That band reaches down to owedBandBottom times its top. owedBandWidth is 1 less owedBandBottom.
	mostOwedWeight, owedBandBottom, owedBandWidth = 0.3, 0.8, 0.2
	// mostFreeWeight is the top of the band of all other free work. That band reaches down to freeBandBottom times its top.
	// freeBandWidth is 1 less freeBandBottom.
	mostFreeWeight, freeBandBottom, freeBandWidth = 0.1, 0.1, 0.9
	// halvingsPerFleet is how often a job's height above the bottom of its band halves, for each whole fleet of GPUs
	// that is ahead of it in line.
	halvingsPerFleet = 2
	// waitingFactor lowers the weight of a waiting job, so that a small lead does not make it replace a running one.
	waitingFactor = 0.8
)

const (
	// leastPauseGain is what a pause must gain under budgets, in GPU-hours at weight 1. It keeps tiny jobs from pausing others.
	leastPauseGain = 1.5
	// largeGangShare is the share of its pools' GPUs from which a gang is large. Such a gang starts
	// only if nodes are drained for it, and each job that passes it puts that off.
	largeGangShare = 0.25
	// A gang is near enough to the front of the line to be booked if the jobs ahead of it need less than dueWithinShare
	// of the own GPUs.
	dueWithinShare = 0.5
	// capTurnover is how many times over a cap may be claimed in one turn, since jobs that end within the turn are followed by others.
	capTurnover = 2
	// mostOrderTiers bounds the tiers of a cluster that only keep its scheduler's order, since each tier slows the solver.
	// The jobs at the head of the queue get them first.
	mostOrderTiers = 100
	// leastHeadroomGPUs is the use of a pool by short jobs, in GPUs, below which no node is kept for them.
	leastHeadroomGPUs = 1
)
