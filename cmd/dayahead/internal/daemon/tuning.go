package daemon

import "time"

// ReviewPeriod is how far back plans are compared with the real starts.
const ReviewPeriod = 24 * time.Hour

const (
	// reviewInterval is the least time between two such comparisons, since each reads a day of cycles from the store.
	reviewInterval = time.Hour

	// requestPollInterval is how often the leader looks in the store for an approval or a request for a cycle.
	requestPollInterval = 500 * time.Millisecond
	// longestSleep is the most time between two steps of the planner, even if no step is due.
	longestSleep = time.Minute

	// leadRetryInterval is how often a replica that does not lead tries to.
	leadRetryInterval = time.Second
	// leaderSilenceLimit is longer than the leader's lease. A replica that has seen no leader for so long
	// takes the role [web.Lapsed], in which it notifies the webhook itself.
	leaderSilenceLimit = 15 * time.Second
)
