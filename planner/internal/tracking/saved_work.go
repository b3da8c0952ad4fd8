package tracking

import (
	"maps"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
)

// savedWork has the work that paused jobs saved in their checkpoints, for schedulers that do not report it. It is not
// stored: after a restart of Dayahead, such a job is forecast as if it had saved nothing.
type savedWork map[observed.Key]checkpoint

// checkpoint describes the last run of a job that was signalled: sent the signal to write a checkpoint and pause.
type checkpoint struct {
	// restarts is the job's count of restarts during the run.
	restarts int
	// before and after are the job's saved work, as time at speed 1, at the start of the run and at its signal.
	before, after time.Duration
}

// record notes how much work a running job had done when it was signalled at a time. loadTime is the time that a resumed run
// spends loading its checkpoint, which is not work.
func (w savedWork) record(f *fleet.Fleet, id model.JobID, at time.Time, loadTime time.Duration) {
	for _, c := range f.Clusters {
		for i := range c.Jobs {
			o := &c.Jobs[i]
			if observed.KeyOf(o.ID) != observed.KeyOf(id) || o.Phase != model.PhaseRunning {
				continue
			}
			worked := at.Sub(o.Started)
			// Only a run that resumed from saved work had a checkpoint to load.
			if o.Earlier > 0 {
				worked -= loadTime
			}
			work := times.Scale(max(0, worked), f.SpeedOf(c, o))
			w[observed.KeyOf(id)] = checkpoint{restarts: o.Restarts, before: o.Earlier, after: o.Earlier + work}
		}
	}
}

// restore sets Earlier, the work that a job's earlier runs have saved, in each paused job whose scheduler left it at zero.
// The signalled run counts only once the job has been requeued. restore also forgets the jobs that are no longer in pauses.
func (w savedWork) restore(jobs []model.Observed, pauses Pauses) {
	maps.DeleteFunc(w, func(job observed.Key, _ checkpoint) bool { return pauses[job].at.IsZero() })
	for i := 0; len(w) > 0 && i < len(jobs); i++ {
		o := &jobs[i]
		switch last, known := w[observed.KeyOf(o.ID)]; {
		case !known || o.Earlier > 0:
		// The job has been requeued, and the read no longer shows the signalled run as stopping.
		case o.Restarts > last.restarts && (o.Phase != model.PhaseStopping || o.Started.IsZero()):
			o.Earlier = last.after
		default:
			o.Earlier = last.before
		}
	}
}
