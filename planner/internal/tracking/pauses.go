package tracking

import (
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
)

// Pauses has the last signal that Dayahead sent to each job that has not ended.
type Pauses map[observed.Key]signal

type signal struct {
	at time.Time
	// successor is the job that was to get the nodes, as the snapshot names it.
	successor string
}

// Add records a signal, and the job that it was sent for.
func (p Pauses) Add(id model.JobID, at time.Time, successor string) {
	p[observed.KeyOf(id)] = signal{at, successor}
}

// Successor returns the snapshot's name of the job for which a job was last paused.
func (p Pauses) Successor(o *model.Observed) string { return p[observed.KeyOf(o.ID)].successor }

// Of returns when a job was signalled, if it has not started again since.
func (p Pauses) Of(o *model.Observed) (time.Time, bool) {
	if len(p) == 0 || o.Phase == model.PhaseEnded {
		return time.Time{}, false
	}
	last, ok := p[observed.KeyOf(o.ID)]
	return last.at, ok && (o.Phase == model.PhaseWaiting || !o.Started.After(last.at))
}

// Ever reports whether Dayahead has paused a job at any time.
func (p Pauses) Ever(o *model.Observed) bool {
	_, ok := p[observed.KeyOf(o.ID)]
	return ok
}

// forget drops the jobs of a cluster that are gone.
func (p Pauses) forget(state *model.State) {
	if len(p) == 0 {
		return
	}
	kept := map[observed.Key]bool{}
	for i := range state.Jobs {
		if o := &state.Jobs[i]; o.Phase != model.PhaseEnded && p.Ever(o) {
			kept[observed.KeyOf(o.ID)] = true
		}
	}
	for job := range p {
		if job.Cluster == state.Cluster && !kept[job] {
			delete(p, job)
		}
	}
}
