package budget

// The books. The window is the time that a budget covers.
const (
	// bucketsPerWindow is how finely hours are recorded. It makes the buckets of a seven-day window an hour wide.
	bucketsPerWindow = 7 * 24
	// waitBucketWidths is how many times wider the buckets that count waits are: a day by default.
	// There is a tally for each
	// size and length of wait, so finer buckets would make the stored books large.
	waitBucketWidths = 24
	// windowsKept is for how many windows the teams' hours are kept, and so how long unused hours are owed: 28 days by default.
	windowsKept = 4
	// longestSampleGap, in seconds, is the longest time between two reads for which the fleet is taken to have stayed as it was.
	longestSampleGap = 2 * secondsPerHour
	// maxWeight keeps sums of the teams' weights finite.
	maxWeight = 1e12
)

// Charging and ordering.
const (
	// coveredShare is the part of a job's GPU-hours for the turn that must be left in the budget for the job to be charged.
	// With a half, a team overspends about as often as it underspends.
	coveredShare = 0.5
	// nearlyUnspent is the part of a budget that covers a job of any size, so that one larger than the whole budget gets its turn too.
	nearlyUnspent = 0.9
	// runningDiscountShare is the part of a running job's GPU-hours for the turn by which its team must be ahead of another before
	// the job falls behind that team's in line. It keeps two teams from pausing each other's jobs back and forth.
	runningDiscountShare = 0.5
	// underservedBelow is the part of its budget below which a team counts as underserved. Teams that take turns hover near the whole.
	underservedBelow = 0.9
)

// Headroom for short jobs.
const (
	// busyHourQuantile picks the hour for which the headroom is sized: only a fifth of the hours have more short work.
	busyHourQuantile = 0.8
	// headroomDeviations is the standard deviations above the mean that cover 19 cases in 20.
	headroomDeviations = 1.65
	// shortJobGPUs is the assumed mean size of a short job.
	shortJobGPUs = 1.5
)

// Waits are counted in a histogram whose steps grow: the wait doubles every stepsPerDoubling steps. So a wait is known
// to within a tenth.
// The last of waitSteps is 2^27 seconds, about four years.
const (
	stepsPerDoubling = 4
	waitSteps        = 27 * stepsPerDoubling
)
