package prices

// A round moves the dual prices by the volume algorithm, a subgradient method, and then solves the subproblems: it
// finds each job's cheapest choice at those prices. A job's columns are the choices that have lately been its cheapest,
// and a column's share counts how often. A leaf is a node of the tree of branch and bound, and its gap is the best
// plan's cost less its bound.

// The volume algorithm. Its step factor is the share of the distance from the bound to the target that one step aims to close.
const (
	// stepsPerRound is the number of steps between two solves of the subproblems, which take much longer than a step.
	stepsPerRound = 40
	// The step factor starts small, since the target is a plan's cost and may be far above the best bound.
	firstStepFactor, minStepFactor, maxStepFactor = 0.005, 1e-4, 2
	// The step factor is multiplied by stepGrowth after a step that raises the bound, and by stepShrink after
	// failuresToShrink steps in a row that do not.
	stepGrowth, stepShrink, failuresToShrink = 1.1, 0.66, 10
	// A new subgradient has a weight from minBlend to maxBlend in the average. Less would stall, and more would zigzag.
	minBlend, maxBlend = 0.01, 0.15
)

// When the bound has levelled off: the last levelRounds have raised it by no more than the share levelGain, and the
// columns promise no more than the share levelPromise beyond it.
const levelRounds, levelGain, levelPromise = 3, 3e-4, 1e-3

// The columns.
const (
	// columnLife is the number of rounds for which a column is kept after it was last picked. Short lists make quick steps.
	columnLife = 3
	// columnsPerRound is the number of pools whose cheapest run a job adds to its columns in each round.
	columnsPerRound = 2
	// mostColumnsInTurn is about the most columns in one pool that like jobs get beside those.
	mostColumnsInTurn = 48
	// shareDecay multiplies each column's share in each round, so that picks at old prices count less.
	shareDecay = 0.6
)

// Side rows and like jobs.
const (
	// roundsBeforeSideRows is the number of rounds before which the fractional plan says too little of which rows bind.
	roundsBeforeSideRows = 5
	// minBreach is the share of its size, on average over the horizon, by which the fractional plan must exceed a side
	// row for the row to get prices. Each row slows every step.
	minBreach = 0.02
	// mostPrices is the number of prices from which on no more rows are added, so that a Dual stays within about 100 MB.
	mostPrices = 1_000_000
	// A gang's size is the unit of a cut if the pool holds at most mostUnitsInPool such gangs. Smaller units round off little.
	mostUnitsInPool = 16
	// minLikeJobs is the number of like jobs from which on they are priced as one. Fewer are worth branching on.
	minLikeJobs = 8
)

// The subproblems. These are only for speed.
const (
	// jobsPerTask is the number of jobs that a thread takes at a time.
	jobsPerTask = 16
	// minJobsPerThread is the number of jobs whose columns take longer to evaluate than a thread takes to start.
	minJobsPerThread = 500
	// startStride is the number of neighbouring starts that one lower bound can rule out together.
	startStride = 12
)

// Branching.
const (
	// roundsPerLeaf is the number of rounds that a leaf gets each time that the tree picks it.
	roundsPerLeaf = 3
	// convergedGain is the share of a leaf's gap that its last round must close for more rounds to be worth their time.
	convergedGain = 0.01
	// negligibleShare is the share of a job below which a column is not considered for branching.
	negligibleShare = 0.01
	// maxStoredPrices limits the prices of all leaves together, to 32 MiB. minLeaves are kept whatever their size.
	maxStoredPrices, minLeaves = 4 << 20, 8
)
