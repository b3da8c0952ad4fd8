package connect

import "time"

const (
	// A proof is a writer's trial of holds and pauses on a test job. firstProofRetry is the wait after the first that
	// fails. It doubles with each failure, up to longestProofRetry, since each try creates a test job in the cluster.
	firstProofRetry   = 30 * time.Second
	longestProofRetry = time.Hour
	// haltPollInterval is how often a proof that waits for steering to be resumed looks at the store.
	haltPollInterval = 2 * time.Second
)
