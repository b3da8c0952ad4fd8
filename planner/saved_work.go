package planner

import (
	"maps"
	"time"

	"dayahead/model"
)

// savedWork has the work that jobs kept when they were paused, for a scheduler that does not tell it.
// A restart loses it, and the forecast is then cautious.
type savedWork map[jobKey]checkpoint

// checkpoint is the work at speed 1 before and after one run.
type checkpoint struct {
	restarts      int
	before, after time.Duration
}

// note records the run of a job that was signalled on a maker's states.
func (k savedWork) note(m *Maker, id model.JobID, at time.Time) {
	for _, c := range m.clusters {
		for i := range c.Jobs {
			o := &c.Jobs[i]
			if keyOf(o.ID) != keyOf(id) || o.Phase != model.PhaseRunning {
				continue
			}
			worked := at.Sub(o.Started)
			if o.Earlier > 0 {
				worked -= time.Duration(m.config.Policy.Pause.Restart)
			}
			k[keyOf(id)] = checkpoint{o.Restarts, o.Earlier, o.Earlier + scale(max(0, worked), m.speedOf(c, o))}
		}
	}
}

// restore sets Earlier, and forgets the jobs that are gone. A run counts once its job is back in the queue.
func (k savedWork) restore(jobs []model.Observed, signalled pauses) {
	maps.DeleteFunc(k, func(job jobKey, _ checkpoint) bool { return signalled[job].at.IsZero() })
	for i := 0; len(k) > 0 && i < len(jobs); i++ {
		o := &jobs[i]
		switch last, known := k[keyOf(o.ID)]; {
		case !known || o.Earlier > 0:
		case o.Restarts > last.restarts && (o.Phase != model.PhaseStopping || o.Started.IsZero()):
			o.Earlier = last.after
		default:
			o.Earlier = last.before
		}
	}
}
