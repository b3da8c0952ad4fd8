package tracking

import (
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
)

// Pauses has, for each job that Dayahead has paused and that has not ended, the last checkpoint signal that it was sent.
type Pauses map[observed.Key]signal

type signal struct {
	at time.Time
	// successor is the job that was to get the nodes, as the snapshot names it.
	successor string
}

// Add records that a job was signalled (sent the checkpoint signal) at a time, so that the job named successor could have its nodes.
func (p Pauses) Add(id model.JobID, at time.Time, successor string) {
	p[observed.KeyOf(id)] = signal{at, successor}
}

// Successor returns the snapshot's name of the job for which o was last paused, or "".
func (p Pauses) Successor(o *model.Observed) string { return p[observed.KeyOf(o.ID)].successor }

// SignalledAt returns when a job was last signalled. It returns false if the job never was, or has started again or ended since.
func (p Pauses) SignalledAt(o *model.Observed) (time.Time, bool) {
	if len(p) == 0 || o.Phase == model.PhaseEnded {
		return time.Time{}, false
	}
	last, ok := p[observed.KeyOf(o.ID)]
	return last.at, ok && (o.Phase == model.PhaseWaiting || !o.Started.After(last.at))
}

// WasEverPaused reports whether Dayahead has paused a job at any time.
func (p Pauses) WasEverPaused(o *model.Observed) bool {
	_, ok := p[observed.KeyOf(o.ID)]
	return ok
}

// dropEnded drops the jobs of one cluster that have ended, or that its state no longer lists.
func (p Pauses) dropEnded(state *model.State) {
	if len(p) == 0 {
		return
	}
	kept := map[observed.Key]bool{}
	for i := range state.Jobs {
		if o := &state.Jobs[i]; o.Phase != model.PhaseEnded && p.WasEverPaused(o) {
			kept[observed.KeyOf(o.ID)] = true
		}
	}
	for job := range p {
		if job.Cluster == state.Cluster && !kept[job] {
			delete(p, job)
		}
	}
}
