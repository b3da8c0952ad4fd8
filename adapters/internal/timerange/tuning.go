package timerange

import "time"

// A range is halved no further once it is as short as minLength, or once the whole time has maxRanges of its length.
// That bounds the load on slurmdbd, and still fits 14 days to a cap of 20 minutes.
const (
	minLength = 2 * time.Second
	maxRanges = 1000
)
