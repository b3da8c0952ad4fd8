package settings

// The defaults of the configuration are in defaults.go.
const (
	// mostTurnsPerWindow and fewestTurnsPerWindow bound the length of a [Turn], so that the budget reserved for a job
	// is neither negligible nor most of the window's. 168 is the hours of a week.
	mostTurnsPerWindow   = 168
	fewestTurnsPerWindow = 4

	// fewestCallsPerCycle is the lowest calls_per_cycle allowed. It leaves room for one pause, and for the start of
	// the job that gets the nodes.
	fewestCallsPerCycle = 20
)
