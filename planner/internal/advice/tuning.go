package advice

const (
	// maxWeighed is the most proposals whose gain is worked out in one step, since each takes a simulation.
	maxWeighed = 40
	// maxLosers keeps a piece of advice readable: once it names so many losers, only jobs that it pauses are added.
	maxLosers = 10
)
