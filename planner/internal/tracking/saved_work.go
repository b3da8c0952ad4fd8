package tracking

import (
	"maps"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
)

// savedWork has the work that jobs kept when they were paused, for a scheduler that does not tell it.
// A restart loses it, and the forecast is then cautious.
type savedWork map[observed.Key]checkpoint

// checkpoint is the work at speed 1 before and after one run.
type checkpoint struct {
	restarts      int
	before, after time.Duration
}

// note records the run of a job that was signalled while it ran on a fleet. restart is what each run after the first loses.
func (k savedWork) note(f *fleet.Fleet, id model.JobID, at time.Time, restart time.Duration) {
	for _, c := range f.Clusters {
		for i := range c.Jobs {
			o := &c.Jobs[i]
			if observed.KeyOf(o.ID) != observed.KeyOf(id) || o.Phase != model.PhaseRunning {
				continue
			}
			worked := at.Sub(o.Started)
			if o.Earlier > 0 {
				worked -= restart
			}
			k[observed.KeyOf(id)] = checkpoint{o.Restarts, o.Earlier, o.Earlier + times.Scale(max(0, worked), f.SpeedOf(c, o))}
		}
	}
}

// restore sets Earlier, and forgets the jobs that are gone. A run counts once its job is back in the queue.
func (k savedWork) restore(jobs []model.Observed, signalled Pauses) {
	maps.DeleteFunc(k, func(job observed.Key, _ checkpoint) bool { return signalled[job].at.IsZero() })
	for i := 0; len(k) > 0 && i < len(jobs); i++ {
		o := &jobs[i]
		switch last, known := k[observed.KeyOf(o.ID)]; {
		case !known || o.Earlier > 0:
		case o.Restarts > last.restarts && (o.Phase != model.PhaseStopping || o.Started.IsZero()):
			o.Earlier = last.after
		default:
			o.Earlier = last.before
		}
	}
}
