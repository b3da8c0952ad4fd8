package history

import "time"

const day = 24 * time.Hour

// Limits on the size of a file, which bound the memory that reading it can take.
const (
	// headBytes is how much of the text is looked at to tell its format.
	headBytes = 256 << 10
	// maxLinesBeforeHeader bounds the lines, such as a title, before a table's header or the start of JSON or
	// the Standard Workload Format (SWF).
	maxLinesBeforeHeader = 100
	// maxRowBytes is the longest row of a table or line of SWF.
	maxRowBytes = 16 << 20
	// maxRowCells is the most cells in a row of a table. Each takes some 60 bytes to read, even if it is empty.
	maxRowCells = 1_000_000
	// maxJSONJobBytes is the longest job in JSON, with all its steps. It also bounds the text between two jobs.
	maxJSONJobBytes = 128 << 20
	// maxJSONEntries is the longest list inside a job in JSON. Slurm allows a job 40,000 steps by default.
	maxJSONEntries = 500_000
	// maxLinesWithoutJob is the most lines in a row that are empty, comments or headers. A spreadsheet has 1,048,576 rows.
	maxLinesWithoutJob = 2_000_000
	// maxTextBytes bounds the ids, names and tags of a history. It keeps the place of every text within 32 bits.
	maxTextBytes = 1 << 30
	// maxSurplusCells is the most delimiters inside the texts of one row of sacct.
	maxSurplusCells = 10_000
	// maxColumnNotes is the most notes on unknown columns of a CSV.
	maxColumnNotes = 20
)

// maxJobs is the most jobs in a history. It is a variable so that tests can lower it.
var maxJobs = 20_000_000

// How a runList holds a history.
const (
	runsPerBlock   = 1024
	textBlockBytes = 64 << 10
	// maxRecentTexts is how many strings a textStore remembers, so as to store each only once.
	maxRecentTexts = 1 << 16
)

// When a record is stale.
const (
	// maxOverrunWhileRunning and maxOverrunOnceEnded are how far past its limit a real run may be. Slurm's OverTimeLimit
	// lets a job overrun, mostly by minutes. A record with an end is trusted further.
	maxOverrunWhileRunning = day
	maxOverrunOnceEnded    = 7 * day
	// A running job without a limit is stale after minStaleRuntime, if that is staleFactor times the longest job that ended.
	minStaleRuntime = 30 * day
	staleFactor     = 10
	// maxStaleNotes is the most stale records that are named.
	maxStaleNotes = 10
)

// The points by which a row with surplus cells is aligned. Each kind outweighs several of the next.
const (
	// shapePoints are for a cell that has its column's shape, and tagPoints for tags in the comment.
	shapePoints = 20
	tagPoints   = 5
	// likelyPoints and oddPoints are for what is only common or uncommon.
	likelyPoints = 1
	oddPoints    = -2
)

// Limits on values, beyond which a value is taken to be a mistake.
const (
	// maxGPUs is the most GPUs, or nodes, of one job.
	maxGPUs = 10_000_000
	// maxDuration is the longest run time or time limit. The sum of a few is still far from overflow.
	maxDuration = 50 * 365 * day
	// maxEpochSeconds is in the year 5138. A larger number is in milliseconds, or is a date without separators.
	maxEpochSeconds = 1e11
	// minYear and maxYear bound the year of a date that is written out.
	minYear, maxYear = 1970, 5000
	// minPlausibleYear tells a time from a small number that is not meant as epoch seconds, such as 3600.
	minPlausibleYear = 1980
	// minRealSubmissionYear tells a history with real dates from one that counts seconds from its own start.
	minRealSubmissionYear = 2000
	// minSpreadsheetDay and maxSpreadsheetDay are a spreadsheet's counts of days for 1998 and 2064.
	minSpreadsheetDay, maxSpreadsheetDay = 36_000, 60_000
)

// Two rows of accounting with one id are runs of the same job if the later one was submitted within these times of
// the earlier one's end. Otherwise Slurm has given the id to another job.
const (
	// requeueGap is the usual case, since Slurm submits a requeued job anew as its run ends.
	requeueGap = time.Hour
	// longRequeueGap applies if the earlier row has the state REQUEUED or no end, so that a later run is expected.
	longRequeueGap = 30 * day
)

// elapsedTolerance is by how much a run's elapsed time may differ from the time between its start and its end.
// It only has to be far less than the hour of a clock change.
const elapsedTolerance = time.Minute

// sacctWaitDelay is how long to wait for sacct's pipes to close once sacct has ended or was killed.
const sacctWaitDelay = time.Second
