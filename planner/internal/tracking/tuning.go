package tracking

import "time"

// The identity of jobs.
const (
	// forgetAfter is how long a job is remembered after it was last seen. After that, a job with the same ID is a new one.
	forgetAfter = 7 * 24 * time.Hour
	// recordSeenEvery is how often an unchanged job's row is written again. It is long, so that a cycle writes few rows.
	recordSeenEvery = 24 * time.Hour
)

// The history that the forecast learns from.
const (
	// accountedAfter tells whether a cluster's accounting answered a read. A scheduler lists ended jobs for some minutes
	// by itself, so only a job that ended longer ago than this must have come from accounting.
	accountedAfter = 15 * time.Minute
	// longestStop is how long a job may take to let go of its nodes, and still be shown as ended afterwards. It keeps a job
	// that hangs there for days from holding all later ends in every cycle.
	longestStop = time.Hour
	// leastHistory is the shortest stretch of history that is asked for while accounting does not answer.
	leastHistory = 24 * time.Hour
	// saveForecastEvery is how often the forecast is stored. It bounds the history that must be read again after a crash.
	saveForecastEvery = time.Hour
)

// countsFor gives how long an expense of each kind counts against its spending limit: rent_per_day and paused_gpus_per_hour.
var countsFor = map[string]time.Duration{rented: 24 * time.Hour, paused: time.Hour}

// Stalled jobs.
const (
	// stalledAfterPlans is in how many plans in a row a job must have been due. Each proves that there was room at its read,
	// but one read may have caught GPUs between two jobs.
	stalledAfterPlans = 2
	// longestPutOff is the longest time for which no plan tries a stalled job, if the scheduler names no obstacle.
	// A site at which a job has stalled is avoided for that long, since the move to another takes time.
	longestPutOff = 2 * time.Hour
)
