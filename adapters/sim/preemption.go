package sim

import (
	"maps"
	"slices"

	"dayahead/internal/scheduler"
	"dayahead/internal/scheduler/placement"
	"dayahead/model"
)

// The simulated scheduler preempts as Slurm does under preempt/qos with PreemptMode=REQUEUE: a job of any other QOS
// goes before the jobs of a preemptible one, and takes their nodes if it finds no others.

const (
	// preemptibleClass is the one class of jobs that may be preempted.
	preemptibleClass placement.Classes = 1
	// victimsName is the name under which a State lists the running jobs of that class.
	victimsName = "preemptible"
)

// findPreemptibleQOS takes each QOS to be preemptible in which the history has a preempted job.
func (s *Scenario) findPreemptibleQOS() {
	all := map[string]bool{}
	preemptible := map[string]bool{}
	for i := range s.Jobs {
		job := &s.Jobs[i]
		all[job.QOS] = true
		if job.Preempted || job.State == "PREEMPTED" {
			preemptible[job.QOS] = true
		}
	}
	switch len(preemptible) {
	case 0:
		s.noteUnused("QOS", "all jobs have one priority, and none preempts another or meets a limit", func(r *model.Record) string { return r.QOS })
	case len(all):
		s.notef("jobs of every QOS were preempted, so the history does not show which preempt which; in the replay none does")
	default:
		s.preemptibleQOS = preemptible
		s.notef("jobs of the QOS %s were preempted, so in the replay all other jobs go first and may preempt them, "+
			"and they are queued again; as on such a Slurm, Dayahead reserves no nodes; no job meets a limit", listOf(preemptible))
	}
}

// setPreemption gives a job its tier and its part in preemption.
func (c *Cluster) setPreemption(t *Ticket) {
	switch preemptible := c.scenario.preemptibleQOS; {
	case preemptible == nil:
	case preemptible[t.job.QOS]:
		t.queued.Tier = -1
		t.queued.PreemptibleAs = preemptibleClass
	default:
		t.queued.Preempts = preemptibleClass
	}
}

// Preempted ends the victim's run. That has to wait until the scheduler's pass is over, since it queues the job again.
func (d decisions) Preempted(victim, _ *scheduler.Job) {
	t := d.c.byNumber[victim.Owner]
	d.c.atIfSamePhase(t, d.c.now, func() { d.c.killRun(t) })
}

// describePreemptees adds the rule of preemption to a State, and takes away the levers that are unsafe under it.
func (c *Cluster) describePreemptees(state *model.State) {
	preemptible := c.scenario.preemptibleQOS
	if preemptible == nil {
		return
	}
	others := map[string]bool{}
	for _, t := range c.byNumber {
		if !preemptible[t.job.QOS] {
			others[t.job.QOS] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(preemptible)) {
		state.Scheduling.Preemptees = append(state.Scheduling.Preemptees, model.Preemptee{Name: name, By: slices.Sorted(maps.Keys(others))})
	}
	state.Can = slices.DeleteFunc(state.Can, func(kind model.ActionKind) bool {
		return kind == model.ActionReservation || kind == model.ActionHeadroom
	})
}

// describePreemption adds a job's part in preemption to what Read shows of it.
func (t *Ticket) describePreemption(o *model.Observed) {
	o.Tier, o.TiersDown = t.queued.Tier, -t.queued.Tier
	if t.queued.Preempts != 0 && t.Phase == model.PhaseWaiting {
		o.Preempts = victimsName
		// A job that is held, or kept off some nodes, could later preempt one that would have run on.
		o.Cannot = []model.ActionKind{model.ActionStartTime, model.ActionPlacement}
	}
}

// victims returns the running jobs that may be preempted, the last to be submitted first. It is nil without preemption.
func (c *Cluster) victims() map[string][]string {
	if c.scenario.preemptibleQOS == nil {
		return nil
	}
	var ids []string
	for _, t := range slices.Backward(c.active) {
		if t.Phase == model.PhaseRunning && t.queued.PreemptibleAs != 0 {
			ids = append(ids, t.job.ID)
		}
	}
	return map[string][]string{victimsName: ids}
}
