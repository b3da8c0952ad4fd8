package connect

import "time"

const (
	// firstProofRetry is the wait after a writer's first failed proof. It doubles with each failure, up to
	// longestProofRetry, since each try creates a test job in the cluster.
	firstProofRetry   = 30 * time.Second
	longestProofRetry = time.Hour
	// haltPollInterval is how often a proof that waits for steering to be resumed looks at the store.
	haltPollInterval = 2 * time.Second
)
