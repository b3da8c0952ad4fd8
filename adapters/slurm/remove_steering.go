package slurm

import (
	"context"
	"fmt"
	"slices"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

// steeringFound is what a read took out of Slurm's records because Dayahead had written it. The state shows these
// writes apart from the facts, as each job's Steering and as the Headroom.
type steeringFound struct {
	// jobs are by id.
	jobs map[string]steeredJob
	// errTools says why the cluster cannot be steered.
	errTools error
	warnings []string
	// headroom is nil if there is none, or if a person has taken it over.
	headroom *model.Reservation
	// headroomOverridden is true if a person has changed or deleted the headroom.
	headroomOverridden bool
}

// steeredJob is what Dayahead has set on one job, and the levers that a person has changed since.
type steeredJob struct {
	lever.Job
	steering   model.Steering
	overridden []model.ActionKind
}

// removeSteering changes the input to what it would be without Dayahead's writes, and returns what it took out.
// Otherwise the planner would take its own boosts, holds and reservations for facts. here is Slurm's name for the
// cluster.
func (r *Reader) removeSteering(ctx context.Context, in *translate.Input, here string) (steeringFound, error) {
	s := steeringFound{jobs: map[string]steeredJob{}}
	// A reader without a writer knows Dayahead's reservations by their names, and none of its other writes.
	t := &tools{}
	known := &changesInForce{}
	var factors map[string]string
	if w := r.writer.Load(); w != nil {
		connected, err := w.connect(ctx)
		known = w.inForce.Load()
		if err == nil && known.hasSiteFactors {
			factors, err = connected.siteFactors(ctx)
		}
		if err != nil && len(known.changes) > 0 {
			return s, fmt.Errorf("what Dayahead has set cannot be read: %w", err)
		}
		s.errTools = err
		if err == nil {
			t = connected
		}
	}
	reserved := map[string]bool{}
	for _, reservation := range in.Reservations {
		reserved[reservation.Name] = true
	}
	jobs := make([]record.Job, 0, len(in.Jobs))
	overridden := map[string]bool{} // Dayahead's reservations that a person has taken over, by name.
	for i := range in.Jobs {
		job := &in.Jobs[i]
		changed, ok := known.find(job, here)
		if !ok {
			changed.Job = lever.Job{Cluster: here, ID: job.ID, Submitted: job.Submitted}
		}
		hasReservation := reserved[changed.ReservationName()] || lever.IsOwnReservation(job.Reservation)
		// Dayahead has written nothing to these jobs, so their records stay as they are.
		if job.Accounted || !ok && (slices.Contains(job.States, "REVOKED") || !hasReservation) {
			jobs = append(jobs, *job)
			continue
		}
		v := t.newView(changed.Job, in.Now)
		v.InForce = changed.changes
		v.Reservations = in.Reservations
		v.SiteFactor = factors[job.Serial]
		if err := t.setRecord(ctx, v, job); err != nil {
			s.warnings = append(s.warnings, fmt.Sprintf("job %s was moved, and is left out: %v", job.ID, err))
			continue
		}
		if s.takeFrom(v, here) {
			jobs = append(jobs, *job)
		}
		overridden[v.ReservationName()] = slices.Contains(s.jobs[job.ID].overridden, model.ActionReservation)
	}
	in.Jobs = jobs
	headroom, headroomOverridden := r.writer.Load().headroomView(here, in.Reservations, in.Now)
	s.headroomOverridden = headroomOverridden
	overridden[headroom.ReservationName()] = headroomOverridden
	if !headroomOverridden {
		s.headroom = headroom.CurrentHeadroom()
	}
	// Dayahead's own reservations are no blocks for the plan, unless a person has taken them over.
	in.Reservations = slices.DeleteFunc(in.Reservations, func(r record.Reservation) bool {
		return lever.IsOwnReservation(r.Name) && !overridden[r.Name]
	})
	return s, nil
}

// takeFrom takes Dayahead's writes out of one job's record, and reports whether this cluster's state shows the job.
// A job that Dayahead sent to another cluster counts at home while it waits, and where it runs once it has started.
func (s *steeringFound) takeFrom(v *lever.View, here string) bool {
	job := steeredJob{Job: v.Job}
	_, placed := v.InForce[lever.Placement]
	sent := placed && v.Phase == model.PhaseWaiting && !v.Overridden(model.ActionPlacement)
	if sent && v.Cluster != here || v.AtOtherCluster && !sent {
		return false
	}
	if v.AtOtherCluster {
		v.Record.States = []string{"PENDING"}
	}
	if !v.Gone() {
		job.steering, job.overridden = v.RemoveSteering(here)
	}
	s.jobs[v.ID] = job
	return true
}

// addTo adds to a state the levers that can be used, the headroom, and what Dayahead has set on each job.
func (s *steeringFound) addTo(state *model.State) {
	state.Warnings = append(state.Warnings, s.warnings...)
	if s.errTools != nil {
		state.Warnings = append(state.Warnings, "the cluster cannot be steered: "+s.errTools.Error())
	} else {
		state.Can = []model.ActionKind{
			model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement, model.ActionPause,
		}
		if !s.headroomOverridden {
			state.Can = append(state.Can, model.ActionHeadroom)
		}
	}
	state.Headroom = s.headroom
	if s.headroomOverridden {
		state.Warnings = append(state.Warnings, "a person has changed or deleted the headroom for short jobs, so Dayahead keeps none")
	}
	for i := range state.Jobs {
		o := &state.Jobs[i]
		job, ok := s.jobs[o.ID.ID]
		if !ok || o.Phase == model.PhaseEnded && o.Ended.Before(job.Submitted) {
			continue
		}
		o.Steering = job.steering
		o.Overridden = job.overridden
		// A requeue gives a job a new time of submission, but the job keeps its identity.
		if job.Submitted.Before(o.ID.Submitted) {
			o.ID.Submitted = job.Submitted
		}
	}
}
