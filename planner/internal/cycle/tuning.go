package cycle

import "time"

// Thresholds of the findings.
const (
	// A time limit is too high if it is over overRequestFactor times what the job needs, and at least minOverRequest more.
	// A smaller margin is ordinary caution.
	overRequestFactor = 4
	minOverRequest    = time.Hour
	// gangStartupTime is how long the members of a gang may take to come up.
	gangStartupTime = 10 * time.Minute
	// maxNamedNodes is the most idle nodes that a finding lists by name, so that it fits on a line.
	maxNamedNodes = 4
)
