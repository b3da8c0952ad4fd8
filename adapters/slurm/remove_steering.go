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
// Otherwise the planner would take its own boosts, holds and reservations for facts. readCluster is Slurm's name for
// the cluster that the input is of.
func (r *Reader) removeSteering(ctx context.Context, in *translate.Input, readCluster string) (steeringFound, error) {
	s := steeringFound{jobs: map[string]steeredJob{}}
	// A reader without a writer keeps these two empty values. It knows Dayahead's reservations by their names, and
	// none of Dayahead's other writes.
	t := &tools{}
	written := &changesInForce{}
	var siteFactorBySerial map[string]string
	if w := r.writer.Load(); w != nil {
		connected, err := w.connect(ctx)
		written = w.inForce.Load()
		if err == nil && written.hasSiteFactors {
			siteFactorBySerial, err = connected.siteFactors(ctx)
		}
		if err != nil && len(written.changes) > 0 {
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
		ownWrites, hasWrites := written.find(job, readCluster)
		if !hasWrites {
			ownWrites.Job = lever.Job{Cluster: readCluster, ID: job.ID, Submitted: job.Submitted}
		}
		hasReservation := reserved[ownWrites.ReservationName()] || lever.IsOwnReservation(job.Reservation)
		// These records stay as they are: those from accounting, and those of jobs with no writes in force. A job
		// with a reservation of Dayahead's is looked at all the same, unless it went to another cluster (REVOKED).
		if job.Accounted || !hasWrites && (slices.Contains(job.States, "REVOKED") || !hasReservation) {
			jobs = append(jobs, *job)
			continue
		}
		v := t.newView(ownWrites.Job, in.Now)
		v.InForce = ownWrites.changes
		v.Reservations = in.Reservations
		v.SiteFactor = siteFactorBySerial[job.Serial]
		if err := t.setRecord(ctx, v, job); err != nil {
			s.warnings = append(s.warnings, fmt.Sprintf("job %s was moved, and is left out: %v", job.ID, err))
			continue
		}
		if s.takeFrom(v, readCluster) {
			jobs = append(jobs, *job)
		}
		overridden[v.ReservationName()] = slices.Contains(s.jobs[job.ID].overridden, model.ActionReservation)
	}
	in.Jobs = jobs
	// headroomView also works on a nil writer.
	headroom, headroomOverridden := r.writer.Load().headroomView(readCluster, in.Reservations, in.Now)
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

// takeFrom takes Dayahead's writes out of one job's record, and reports whether readCluster's state shows the job.
// v.Cluster is the cluster at which the writes were made. A job that Dayahead sent from there to another cluster of
// the federation counts at v.Cluster while it waits, and where it runs once it has started.
func (s *steeringFound) takeFrom(v *lever.View, readCluster string) bool {
	job := steeredJob{Job: v.Job}
	_, placed := v.InForce[lever.Placement]
	sent := placed && v.Phase == model.PhaseWaiting && !v.Overridden(model.ActionPlacement)
	// Another cluster shows the job: the one that sent it here, or the one that now has it for good.
	if sent && v.Cluster != readCluster || v.AtOtherCluster && !sent {
		return false
	}
	if v.AtOtherCluster {
		// The job counts here while it waits elsewhere, though its record here says REVOKED.
		v.Record.States = []string{"PENDING"}
	}
	if !v.Gone() {
		job.steering, job.overridden = v.RemoveSteering(readCluster)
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
		// A job that ended before the steered one was submitted only had the same id.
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
