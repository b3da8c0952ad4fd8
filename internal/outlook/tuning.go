package outlook

import "time"

const day = 24 * time.Hour

// The history of jobs.
const (
	// historyLength is how long a job is kept after its end, and mostPastJobs how many are kept.
	historyLength = 14 * day
	mostPastJobs  = 50_000
	// arrivalDays is from how many of the last days the arrivals are drawn.
	arrivalDays = 7
	// No jobs arrive until the history is leastPeriodInFloors floors long, so that a first burst is not taken for the usual rate.
	leastPeriodInFloors = 6
	// These bound the search for Kueue's half-life. The longest also stands for a Slurm whose usage never decays.
	shortestHalfLife = time.Minute
	longestHalfLife  = 365 * day
	// learnRunningEvery is how often a replay learns from the running jobs. It is the default time between two cycles.
	learnRunningEvery = 30 * time.Minute
)

// horizon is how far ahead a play goes.
const horizon = 14 * day

// The plays.
const (
	// A forecast makes playedSize / (jobs × nodes) plays, within these bounds. 100 jobs on 20 nodes get 15, and 150 jobs on
	// 300 nodes get 5.
	playedSize = 100_000
	leastPlays = 5
	mostPlays  = 15
	// jobsInAPart is how many jobs one core corrects at a time.
	jobsInAPart = 200
	// atOnce is the wait, in doublings, of a job that waits only for the scheduler's next pass: 2 minutes by default.
	atOnce = 0.25
	// mostDoublings keeps a corrected wait within a few years.
	mostDoublings = 18
)

// What the correction learns from.
const (
	// mostExamples is how many it keeps, and mostExamplesAtOnce about how many it takes from one read.
	mostExamples       = 2500
	mostExamplesAtOnce = 100
	// A job is recorded again each time that its wait has grown recordAgainAfter-fold, so that later forecasts hold too.
	recordAgainAfter = 6
	// followUnseenFor is how long a job that no read lists is still awaited. Only a cycle lists the jobs that have ended.
	followUnseenFor = day
	// clockSkew is how far the cluster's clock may be behind.
	clockSkew = time.Minute
)

// The regression. Like the weights below, these were chosen on six windows of four public logs: see docs/starts.md.
const (
	// ridge holds the slopes near zero until about so many starts speak for them.
	ridge            = 150
	leastDeviation   = 0.3
	regressionSweeps = 60
	// waitBeyondBound is how many doublings longer than its wait so far an overdue job is taken to wait.
	waitBeyondBound = 0.8
)

// How much a past error counts for a job.
const (
	// A past job that differs by a width, in doublings, counts 1/e as much. One of another size and limit still counts unlikeWeight.
	waitWidth, waitedWidth, sizeWidth, limitWidth = 1.2, 3, 2, 1.2
	unlikeWeight                                  = 0.1
	// An example of just now counts 1 + recentWeight times. A quarter of that gain is left after recentSeconds.
	recentWeight, recentSeconds = 10, 2 * 60 * 60
	// The user's own count 1 + userWeight times, and more still if they are recent and of the same size and limit.
	userWeight, userRecentWeight, userRecentSeconds = 4, 2, 5 * 24 * 60 * 60
	// negligibleShare is the part of all weight that is too small to set the end of a range.
	negligibleShare = 0.005
)

// The range.
const (
	// heldShare is the share of real starts that should lie in their range.
	heldShare = 0.8
	// wideningStep is how fast the ranges follow the share that holds, within the two bounds.
	wideningStep                = 0.005
	mostWidening, mostNarrowing = 0.09, 0.1
	// assumedError is half the width of a range before anything is learned, in doublings. It counts as much as past errors
	// with a weight of assumptionWeight together.
	assumedError     = 1.2
	assumptionWeight = 5
	// startsForFullTrust is from how many starts on the past errors may set a range alone. Among fewer, one or two of the
	// user's own have nearly all the weight, and their luck would decide the order of the queue.
	startsForFullTrust = 150
)

// Learning from a cluster's accounting.
const (
	// It asks at pastSize / (jobs × nodes) moments, and at mostPastQuestions at most. At one in wholeQueueEvery of those it
	// asks about all jobs that waited then.
	pastSize          = 40_000_000
	mostPastQuestions = 600
	wholeQueueEvery   = 20
	// A job is first asked about after a firstAskedInFloor-th of the floor. By default that is a minute, as for a tick.
	firstAskedInFloor = 10
)
