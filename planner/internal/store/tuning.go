package store

import "time"

// The leader's lease on PostgreSQL. The leader measures these times from just before it sent its last renewal, by a clock that
// cannot be set. So the leader has stopped by the time that the database lets another process take over.
const (
	// renewEvery is how often the leader renews its lease.
	renewEvery = time.Second
	// windUpAfter is how long renewals may fail before the leader winds up: it stops its work, and makes its last writes.
	windUpAfter = 7 * time.Second
	// stopAfter is how long they may fail before the leader stops writing, wound up or not.
	stopAfter = 11 * time.Second
	// lease is how long after the last renewal another process may take over.
	lease = 12 * time.Second

	// renewTimeout gives up a connection that has gone silent, in time to try another before windUpAfter.
	renewTimeout = windUpAfter/2 - renewEvery/2
	// takeLeaseTimeout leaves a new leader time to renew before windUpAfter.
	takeLeaseTimeout = windUpAfter / 2
	// resignTimeout bounds the handing back of the lease. If that fails, the lease runs out by itself.
	resignTimeout = 2 * time.Second
	// standbyLasts is how long after its last StandBy a follower counts as ready to take over.
	standbyLasts = 2 * renewEvery
	// deposedPollEvery is how often a new leader looks whether the old one's sessions are gone.
	deposedPollEvery = 20 * time.Millisecond
)

// The steering lock.
const (
	// lockFilePollEvery is how often a process tries SQLite's lock file.
	lockFilePollEvery = 50 * time.Millisecond
	// lockWaitSQL is how long a process waits for PostgreSQL's lock, before it looks whether a frozen leader holds it.
	lockWaitSQL = "'1s'"
	// unlockTimeout bounds an unlock on PostgreSQL. After that the connection is closed, which unlocks too.
	unlockTimeout = time.Second
)

// Trials of whether there is room.
const (
	// trialBytes is what a trial writes beyond the size of the last cycle, for the journal and the other small rows.
	trialBytes = 64 << 10
	// trialEvery is the least time between two trials of a sidecar.
	trialEvery = 3 * time.Second
)

// Connections.
const (
	// defaultConnectTimeout applies if the PostgreSQL URL has no connect_timeout.
	defaultConnectTimeout = 10 * time.Second
	// idleTransactionSQL is how long PostgreSQL lets a frozen follower hold a transaction open.
	idleTransactionSQL = "'10s'"
	// sqliteOptions has a writer wait up to 10 seconds for another process. It also cuts the write-ahead log back to
	// 64 MiB, since the log grows while a backup reads and would otherwise never shrink.
	sqliteOptions = "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=journal_size_limit(67108864)&_txlock=immediate"
)

const (
	// maxCyclesDropped is how many old cycles one new cycle drops. It spreads the work when the site lowers the number to keep.
	maxCyclesDropped = 200
	// longestLine is the most bytes in one line of a backup. A database value has at most 1 GB, which base64 makes 1.33 GB.
	longestLine = 1500 << 20
)
