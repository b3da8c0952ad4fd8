package search

// A share is a probability unless its comment says otherwise. docs/solver.md explains the terms. In short:
//
//   - A move removes a few jobs from the plan and inserts them again. A ruin removes neighbouring jobs, and an ejection
//     forces one job in and evicts those in its way.
//   - Prices are the dual prices of GPUs. A job's priced cost is its own cost plus the price of its GPUs.
//   - A job's reduced cost is how far its priced cost is above the least possible. Its regret is how much that least
//     would rise without its best pool.
//   - A construction makes a whole new plan, large jobs first. A region is the part of the fleet that a thread works on.

// The mix of moves, as found best on the benchmark snapshots.
const (
	// tournamentSize limits the jobs that are drawn for a move, which starts from the one with the highest reduced cost.
	tournamentSize = 32
	// cancelPauseShare is the chance that a move which starts from a paused job cancels the pause.
	cancelPauseShare = 0.3
	// ejectShare is the chance that any other move starts with an ejection, and not a ruin.
	ejectShare = 0.35
	// mayDelayShare is the chance that a move may start runs later than their nodes are free, and localShare the chance
	// that it keeps them near the nodes that it has changed.
	mayDelayShare, localShare = 0.3, 0.8
	// discountShare is the chance that a move scales the prices down at random, and so tries starts that the prices
	// rule out.
	discountShare = 0.3
	// maxNoise is the most that is added at random to a node's score, as a share of the run's price there. Noise keeps
	// a move from always rebuilding the same plan.
	maxNoise = 0.04
)

// The annealing schedule.
const (
	// finalTemperatureRatio is the share of its first temperature at which an anneal ends.
	finalTemperatureRatio = 0.05
	// creditEndsAt is the share of an anneal after which idle GPUs get no credit, so that the last moves go by true cost.
	creditEndsAt = 0.8
)

// Ruin.
const (
	// maxRemoved is about the most jobs that a ruin removes, in at most maxAreas areas. Larger ruins are seldom accepted.
	maxRemoved, maxAreas = 20, 3
	// maxRemovedWithChains is the number of removed jobs from which on a job's dependents are no longer removed with it.
	maxRemovedWithChains = 4 * maxRemoved
	// runningShare is the chance that an area's running jobs are removed too, and rackShare that it covers a whole
	// rack.
	runningShare, rackShare = 0.3, 0.3
	// An area that is cleared for a gang of n nodes always loses the gangs of up to spareFactor × n. Larger ones may be
	// spared.
	spareFactor = 4
	// maxPulled limits the jobs from elsewhere that are offered the room that a move has made. Each gets pullTries draws.
	maxPulled, pullTries = 6, 4
	// pullPlacedShare is the chance that the first draw may take a job which has a run. Other draws take only deferred
	// jobs.
	pullPlacedShare = 0.3
)

// Insertion. The losses are shares of the price of the GPUs that a run leaves hard to use.
const (
	// gapLoss applies to an idle gap before or after a run, for at most longestGap slots. A longer gap can be filled.
	gapLoss, longestGap = 0.3, 12
	// largeGapDiscount scales gapLoss while the large jobs are placed alone, since small jobs will fill the gaps.
	largeGapDiscount = 0.1
	// spareLoss applies to the GPUs of a node that a run leaves free beside it. It makes small jobs share nodes.
	spareLoss = 0.02
	// strandedLoss applies to the peak price of stranded GPUs: those that are free during a peak of the prices but
	// taken later, so that no long run can use them.
	strandedLoss = 0.8
	// idleTieBreak applies to all the idle time before a run. It makes the node that came free last win a tie.
	idleTieBreak = 1e-3
	// minSlotPrice, in currency for a GPU and a slot, makes waste count in a pool whose prices are all 0.
	minSlotPrice = 1e-4
	// randomPauseOneIn says that one in so many insertions of a running job tries a random pause, not the preferred one.
	randomPauseOneIn = 8
	// narrowAboveNodes is the number of nodes above which it pays to rule out late starts before looking for windows.
	// The starts are sampled at narrowSamples points of the horizon.
	narrowAboveNodes, narrowSamples = 32, 16
)

// Ejection.
const (
	// ejectStarts is the number of starts that an ejection compares.
	ejectStarts = 2
	// An evicted job is taken to lose evictionLoss of the price of its GPUs, and regretLoss of its regret.
	evictionLoss, regretLoss = 0.1, 0.3
	// A job with a deadline, or of more than hardToPlaceNodes, is hard to place again, and loses hardToPlaceFactor times as much.
	hardToPlaceNodes, hardToPlaceFactor = 8, 3
	// lateRisk is the chance that a running job with a deadline finds no other run once it is evicted.
	lateRisk = 0.25
	// longestEjectionGap, in slots, is longestGap for the gap before a forced run.
	longestEjectionGap = 3 * longestGap
	// maxChainLinks limits the ejections in an ejection chain. A chain is made only if the move's first job has gained
	// minChainGain of the price of its GPUs, since each link takes as long as a move.
	maxChainLinks, minChainGain = 3, 0.05
)

// Construction.
const (
	// A job is large from largeNodes on, or from largeDeadlineNodes on if it has a deadline. Small moves seldom shift those.
	largeNodes, largeDeadlineNodes = 8, 4
	// largeRegret, a share of prices.Table.MeanPrice, is the regret above which a job of any size counts as large.
	largeRegret = 0.5
	// Gangs of more than veryLargeNodes are placed in stages. A stage takes the gangs down to 1/stageRatio of its
	// largest, and every stage but the last gets earlyStageEffort times the moves.
	veryLargeNodes, stageRatio, earlyStageEffort = 16, 4, 3
	// stageNodeBudget divided by the nodes of the fleet limits the jobs that earn moves in a stage. A move among
	// large jobs looks at whole pools, so a very large fleet gets fewer.
	stageNodeBudget = 1_500_000
	// A stage's anneal starts at stageTemperature times the mean price of a job's GPUs, and falls to stageCooling of that.
	stageTemperature, stageCooling = 0.02, 0.01
	// largeEjectShare is ejectShare for the moves among large jobs, which need whole racks cleared.
	largeEjectShare = 0.6
	// branchPenalty is the share of its priced cost that a large job pays for a choice against a branching decision.
	branchPenalty = 0.2
	// A construction that costs more than the current plan is still adopted, if it costs less than betterConstruction
	// times the last one that was adopted.
	betterConstruction = 0.998
)

// Tiers and dispatch.
const (
	// rigidTierJobs is the number of jobs in the upper tiers from which on those stay frozen.
	rigidTierJobs = 1000
	// maxTiersLoss is the share of its cost that a warm start may lose to the rule on tiers, before a dispatch is tried instead.
	maxTiersLoss = 0.005
	// mostPeriods divide the horizon. A job bids anew in each: every half hour, for a horizon of a day.
	mostPeriods = 48
	// Each dispatch draws a handicap for the jobs that take a part of a node, and a noise for all bids. These are the most, as
	// multiples of the mean price of a GPU for a slot. The handicap saves small jobs for the GPUs that only they can use.
	maxSmallJobHandicap, maxBidNoise = 1, 0.05
)

// Warm start and repair.
const (
	// A run may keep its nodes if it starts at most horizon / slipDivisor later than in the last plan.
	slipDivisor = 16
	// A repair works on the repairTop jobs with the highest reduced cost, and on up to repairAtRisk more whose deadline
	// is at risk. The limits keep a tick short.
	repairTop, repairAtRisk = 8, 400
	// The moves around the jobs that are not at risk may take repairEffortPerJob for each job of the problem, which is about
	// 0.1 ms. It binds where there are only a few jobs, but those are gangs of hundreds of nodes, whose moves take long.
	repairEffortPerJob = 6000
	// Each job gets repairMoves moves. A gang at risk is harder to place, and gets as many for each of up to repairMaxNodes nodes.
	repairMoves, repairMaxNodes = 12, 4
	// repairEnough is the share of its reduced cost at which a job counts as repaired.
	repairEnough = 0.25
	// repairEjectShare is ejectShare for a repair, in which the point is to get one job in.
	repairEjectShare = 0.7
)

// Threads and regions.
const (
	// A region has from about minRegionNodes to maxRegionNodes: enough for good moves, and few enough for quick ones.
	minRegionNodes, maxRegionNodes = 48, 700
	// movesPerTask is about how many moves a thread makes before the results are merged.
	movesPerTask = 250
	// maxMovesFactor times its share of the moves is the most that a task makes if its moves turn out to be quick.
	maxMovesFactor = 4
	// wholeFleetShare is the chance that a round leaves a small fleet undivided, for the gangs that no region holds.
	// wholeFleetShareLargePool takes its place if some pool is larger than a region.
	wholeFleetShare, wholeFleetShareLargePool = 0.02, 0.1
	// wholePoolsShare is the chance that a division into regions keeps pools whole, as large gangs need.
	wholePoolsShare = 0.7
	// maxChunkNodes is the most nodes of a rack that always go to one region together.
	maxChunkNodes = 16
	// A job is offered room in a pool if its cheapest run there is nearly as good as its best choice. The difference in
	// priced cost may be interestSlack times the price of that run's GPUs.
	interestSlack = 0.15
)
