package shadow

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Delays is what a policy costs in order: the jobs that waited over an hour longer than under the scheduler alone.
type Delays struct {
	// Jobs counts them. Sooner counts those that waited over an hour less.
	Jobs   int `json:"jobs"`
	Sooner int `json:"sooner"`
	// Owners has each user with such a job, the one with the most first.
	Owners []OwnerDelays `json:"owners"`
}

// OwnerDelays is what a policy did to one user's jobs.
type OwnerDelays struct {
	// Owner is the user, or the team of jobs that name none.
	Owner string `json:"owner"`
	// Jobs counts all the owner's jobs. Later and Sooner count those whose wait differed by over an hour.
	Jobs   int `json:"jobs"`
	Later  int `json:"later"`
	Sooner int `json:"sooner"`
	// LongestDelaySeconds is the most that any of the jobs lost.
	LongestDelaySeconds float64 `json:"longest_delay_seconds"`
}

// delaysAgainst compares each job's wait with that in another replay of the same scenario.
func (e *evaluator) delaysAgainst(scheduler *evaluator) *Delays {
	delays := &Delays{Owners: []OwnerDelays{}}
	covered := measuredPeriod(e.scenario)
	owners := map[string]OwnerDelays{}
	for job := range e.log.Jobs {
		fate := &e.log.Jobs[job]
		if !covered.contains(submittedSecond(fate)) || fate.Objection != "" {
			continue
		}
		name := cmp.Or(fate.User, fate.Team)
		owner := owners[name]
		owner.Owner = name
		owner.Jobs++
		switch delay := e.waited(job) - scheduler.waited(job); {
		case delay > time.Hour:
			delays.Jobs++
			owner.Later++
			owner.LongestDelaySeconds = max(owner.LongestDelaySeconds, delay.Seconds())
		case delay < -time.Hour:
			delays.Sooner++
			owner.Sooner++
		}
		owners[name] = owner
	}
	for _, name := range slices.Sorted(maps.Keys(owners)) {
		if owners[name].Later > 0 {
			delays.Owners = append(delays.Owners, owners[name])
		}
	}
	slices.SortStableFunc(delays.Owners, func(a, b OwnerDelays) int { return b.Later - a.Later })
	return delays
}
