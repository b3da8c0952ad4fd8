package window

import "time"

const (
	// sparseShare is the share of the usual rate of submissions below which the start of a history counts as incomplete.
	sparseShare = 1.0 / 3
	// minLeadIn is the shortest such start that is cut off, if no job ended in it. A shorter one hardly moves a figure.
	minLeadIn = 6 * time.Hour
	// If a job ended in it, or the history has no real starts, it must last minStrayLeadIn, and have no more than
	// maxStrayShare of the submissions, or than fewStrays. That keeps a quiet weekend from being cut off.
	minStrayLeadIn = 7 * 24 * time.Hour
	maxStrayShare  = 0.1
	fewStrays      = 5
)
