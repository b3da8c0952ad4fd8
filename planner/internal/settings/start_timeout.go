package settings

import "time"

// minStartTimeout is the least time that a scheduler gets to start a job on free nodes. Slurm's main scheduler runs at
// least once a minute by default.
const minStartTimeout = 90 * time.Second

// StartTimeout returns how long a job may wait although its nodes are free, before the job counts as stalled or its idle
// reservation as harm. A replan comes once a slot and may remove what is in the job's way, so the timeout is a slot plus
// a tick, or minStartTimeout if that is more.
func StartTimeout(c *Config) time.Duration {
	return max(minStartTimeout, time.Duration(c.Policy.Slot+c.Tick))
}
