package solver

import "dayahead/solver/internal/search"

// A move is one step of the local search, and an anneal is a series of moves at a falling temperature. A pass is one
// turn of the main loop, which branches, constructs plans and anneals. The incumbent is the cheapest valid plan so far,
// and the gap is its cost less the lower bound. A warm start begins from the previous plan.

// The schedules of an anneal.
var (
	// hotAnneal moves even the gangs, and pays off only near its end.
	hotAnneal = search.Annealing{Temperature: 0.02, IdleCredit: 0.9}
	// coolAnneal gains from its first move, which suits a plan that is good already.
	coolAnneal = search.Annealing{Temperature: 0.006}
)

// Annealing.
const (
	// shortestAnneal is the least length of an anneal, in moves. A large problem starts with firstMovesPerJob for each job.
	shortestAnneal, firstMovesPerJob = 2000, 2
	// annealGrowthPercent is how much longer each anneal is than the one before.
	annealGrowthPercent = 60
	// reheatFactor multiplies the temperature for each pass in a row that has gained too little.
	reheatFactor = 3
	// roundsPerAnneal is the least number of rounds, and so of temperatures, in an anneal.
	roundsPerAnneal = 8
	// enforceTiersAtPercent is how far into an anneal the rule on tiers is enforced. The moves that are left
	// win back some of what that costs.
	enforceTiersAtPercent = 75
	// driftLimit times the incumbent's cost is the cost above which the search goes back to the incumbent after an anneal.
	driftLimit = 1.001
)

// Pricing.
const (
	// Pricing takes at least coldRounds from nothing, or warmRounds from the previous plan's prices, and at most maxRounds.
	coldRounds, warmRounds, maxRounds = 12, 4, 60
	// roundsPerDispatch is the number of rounds between two dispatches. A dispatch takes about half as long as they do.
	roundsPerDispatch = 14
)

// Branching and construction. Pricing a leaf and constructing a plan take time in proportion to the jobs, and a move
// does not. So both are rationed by the moves of the next anneal, divided by the jobs.
const (
	// A pass prices moves / max(jobs, minJobsPerLeaf) leaves of the tree of branch and bound.
	minJobsPerLeaf = 300
	// Branching goes on beyond that while each leafBatch leaves close the share quickGain of the gap.
	leafBatch, quickGain = 6, 0.03
	// A pass constructs 1 + moves / (constructionMoves × max(jobs, minJobsPerConstruction) × threads) times.
	constructionMoves, minJobsPerConstruction = 8, 1000
	// movesPerLargeJob sets the length of the anneal among the large jobs, with which a construction begins.
	movesPerLargeJob = 3
)

// When to stop.
const (
	// stepIterations is what a step other than a move counts for: a round of pricing, a repair or a construction.
	stepIterations = 100
	// closedGap is the share of the cost within which the bound proves a plan optimal.
	closedGap = 1e-7
	// starvedGap is the gap above which a search that ends before its main loop counts as starved.
	starvedGap = 0.05
	// minGain is the share of the cost that the bound must gain in a pass of the first length, for the pass to count as
	// progress. After a warm start, a fall in the cost must be as large; from nothing, any fall counts.
	minGain = 2e-4
	// The search ends after so many passes in a row without progress: coldPatience from nothing, warmPatience after a
	// warm start.
	coldPatience, warmPatience = 7, 2
	// replaceBelow is the share of the previous plan's cost that a plan must be under to replace it while the cluster
	// has not changed. A smaller gain is luck or more time, and not worth a changed plan.
	replaceBelow = 0.995
)
