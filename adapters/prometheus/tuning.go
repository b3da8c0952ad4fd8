package prometheus

import (
	"time"

	"dayahead/model/input"
)

// answerLimits bound the series and the samples of one response. 100,000 GPUs have 8 million samples in maxSteps, and
// each sample is a list of two values.
var answerLimits = input.JSONLimits{Entries: 1_000_000, Objects: 2_000_000, Values: 40_000_000}

const (
	// stepsToIdle is how many steps make up [Options.IdleAfter]. A step is the time for which a query gives one value.
	// With the default of 30 minutes, a step is 3 minutes.
	stepsToIdle = 10
	// maxSteps is how many steps one measurement goes back at most, which bounds the size of a query.
	maxSteps = 80

	// defaultTimeout bounds a whole measurement. A cycle's search takes as long anyway.
	defaultTimeout = 10 * time.Second
	// maxAnswerBytes bounds one response, so that a faulty server cannot fill the memory.
	maxAnswerBytes = 256 << 20

	// maxMemoryMiB is 16 TiB. A larger value for the memory in use on one GPU is a fault of the exporter.
	maxMemoryMiB = 1 << 24
)
