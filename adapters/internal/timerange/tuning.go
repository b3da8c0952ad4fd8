package timerange

import "time"

// Ask gives up, instead of halving again, once a refused range is no longer than minLength or than the whole time
// divided by maxRanges. That bounds the load on slurmdbd, and still lets 14 days be read under a MaxQueryTimeRange of
// 20 minutes.
const (
	minLength = 2 * time.Second
	maxRanges = 1000
)
