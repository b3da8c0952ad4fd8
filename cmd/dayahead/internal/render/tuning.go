package render

import "time"

const (
	// maxTableRows keeps a table of jobs or pools to about one screen. JSON output is never cut short.
	maxTableRows = 25
	// maxAffectedRows is how many affected jobs a what-if answer lists, so that its summary stays on the screen.
	maxAffectedRows = 20
	// maxNameLength is how much of a job's name the queue shows, so that one long name does not widen every row.
	maxNameLength = 24

	// checkedFromStarts is the number of real starts below which the ranges are said to be unchecked. quitePossibleFrom and
	// likelyFrom are the chances of preemption from which those words are used. The pages have the same in forecast.js.
	checkedFromStarts = 30
	quitePossibleFrom = 0.2
	likelyFrom        = 0.6

	// wholeGPUHoursFrom is the number of GPU-hours from which a decimal says nothing more, and is left out.
	wholeGPUHoursFrom = 100
	// wholeMinutesAbove is the wait above which its seconds are left out.
	wholeMinutesAbove = 10 * time.Minute

	// longestProgressInterval is the most time between two lines of progress that go to a file or a pipe.
	longestProgressInterval = 30 * time.Second
)
