package window

import "time"

const (
	// sparseShare is the share of the usual rate of submissions below which the start of a history counts as incomplete.
	sparseShare = 1.0 / 3
	// minLeadIn is the shortest lead-in that is cut off, if no job ended in it. A shorter one hardly changes a replay's results.
	minLeadIn = 6 * time.Hour
	// A lead-in in which a job ended, or in a history that gives no start times, is cut off only if it lasts minStrayLeadIn
	// and has few submissions: at most maxStrayShare of all, or fewStrays if that is more. So a quiet weekend is kept.
	minStrayLeadIn = 7 * 24 * time.Hour
	maxStrayShare  = 0.1
	fewStrays      = 5
)
