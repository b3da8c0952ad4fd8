package settings

import "time"

// minStartTimeout is the least time that a scheduler gets to start a job on free nodes. Slurm's main scheduler runs at
// least once a minute by default.
const minStartTimeout = 90 * time.Second

// StartTimeout returns how long a job may fail to start on free nodes before something must be wrong. A replan comes once
// a slot, and may clear the job's way, so this is at least a slot and a tick.
func StartTimeout(c *Config) time.Duration {
	return max(minStartTimeout, time.Duration(c.Policy.Slot+c.Tick))
}
