package execute

import "time"

// Back-off from a lever that the scheduler keeps refusing.
const (
	// firstBackOffTicks is the length of the first back-off, in ticks. Each further refusal doubles the length.
	firstBackOffTicks = 8
	// maxBackOffDoublings keeps the doubling from overflowing.
	maxBackOffDoublings = 12
	// maxBackOff is the longest back-off, so that a lever is tried again on the day that its fault is fixed.
	maxBackOff = 6 * time.Hour
)

const (
	// maxBatchSize is the most actions in a batch. It bounds how stale a prepared change gets, and how many writes a crash leaves pending.
	maxBatchSize = 32
	// urgentCallsDivisor keeps a quarter of a cycle's calls for urgent moves, which may come at any tick.
	urgentCallsDivisor = 4
	// saveTimeout bounds one save of the journal. A save goes on after a shutdown has begun.
	saveTimeout = time.Minute
	// lateWriteWindow is how long the cluster is watched for making a write that was cut off, unless the job ends sooner.
	lateWriteWindow = 24 * time.Hour
	// harmBarTime is how long a lever stays off after it has done harm. The journal's text in addHarm names this time.
	harmBarTime = 6 * time.Hour
)
