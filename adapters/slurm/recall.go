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

// recall is the changes in force. It is not changed once made.
type recall struct {
	changes []model.Change
	// jobs are by id, which clusters and times may share.
	jobs    map[string][]recalled
	factors bool
}

type recalled struct {
	lever.Job
	changes map[string]model.Change
}

// Recall tells the reader and the writer which changes are in force: for each object and field, the
// first old value and the latest new one. In a federation, give each writer those of all its clusters,
// so that a job that was moved is shown once. Changes that are not Slurm's are passed over.
func (w *Writer) Recall(inForce []model.Change) {
	r := &recall{jobs: map[string][]recalled{}}
	for _, c := range inForce {
		job, err := lever.CheckChange(c)
		if err != nil || c.Once || c.Old == c.New {
			continue
		}
		i := slices.IndexFunc(r.jobs[job.ID], func(known recalled) bool { return known.String() == c.Object })
		if i < 0 {
			i, r.jobs[job.ID] = len(r.jobs[job.ID]), append(r.jobs[job.ID], recalled{job, map[string]model.Change{}})
		}
		r.jobs[job.ID][i].changes[c.Field] = c
		r.changes, r.factors = append(r.changes, c), r.factors || c.Field == lever.SiteFactor
	}
	w.recall.Store(r)
}

// find returns what is in force on a record of a cluster: by this cluster, or by the one that sent it here.
func (r *recall) find(job *record.Job, here string) (recalled, bool) {
	for _, known := range r.jobs[job.ID] {
		sent := slices.Contains(lever.PlaceOf(known.changes[lever.Placement].New).Clusters, here)
		if (known.Cluster == here || sent) && known.Matches(job, here) {
			return known, true
		}
	}
	return recalled{}, false
}

// steered is what a read took out of Slurm's records, to be shown beside them.
type steered struct {
	jobs map[string]steeredJob
	// errTools says why the cluster cannot be steered.
	errTools error
	warnings []string
	// headroom is nil if there is none, or if a person has taken it over.
	headroom      *model.Reservation
	theirHeadroom bool
}

type steeredJob struct {
	lever.Job
	steering   model.Steering
	overridden []model.ActionKind
}

// unsteer makes the input what it would be without us.
func (r *Reader) unsteer(ctx context.Context, in *translate.Input, here string) (steered, error) {
	s := steered{jobs: map[string]steeredJob{}}
	// A reader without tools knows our reservations by their names, and no more.
	t, known := &tools{}, &recall{}
	var factors map[string]string
	if w := r.writer.Load(); w != nil {
		connected, err := w.connect(ctx)
		if known = w.recall.Load(); err == nil && known.factors {
			factors, err = connected.factors(ctx)
		}
		if err != nil && len(known.changes) > 0 {
			return s, fmt.Errorf("what Dayahead has set cannot be read: %w", err)
		}
		if s.errTools = err; err == nil {
			t = connected
		}
	}
	reserved := map[string]bool{}
	for _, reservation := range in.Reservations {
		reserved[reservation.Name] = true
	}
	jobs, theirs := make([]record.Job, 0, len(in.Jobs)), map[string]bool{}
	for i := range in.Jobs {
		job := &in.Jobs[i]
		on, ok := known.find(job, here)
		if !ok {
			on.Job = lever.Job{Cluster: here, ID: job.ID, Submitted: job.Submitted}
		}
		if job.Accounted || !ok && (slices.Contains(job.States, "REVOKED") || !reserved[on.ReservationName()] && !lever.IsOwnReservation(job.Reservation)) {
			jobs = append(jobs, *job)
			continue
		}
		v := t.newView(on.Job, in.Now)
		v.InForce, v.Reservations, v.SiteFactor = on.changes, in.Reservations, factors[job.Serial]
		if err := t.see(ctx, v, job); err != nil {
			s.warnings = append(s.warnings, fmt.Sprintf("job %s was moved, and is left out: %v", job.ID, err))
			continue
		}
		if s.take(v, here) {
			jobs = append(jobs, *job)
		}
		theirs[v.ReservationName()] = slices.Contains(s.jobs[job.ID].overridden, model.ActionReservation)
	}
	in.Jobs = jobs
	kept, taken := r.writer.Load().headroom(here, in.Reservations, in.Now)
	if s.theirHeadroom, theirs[kept.ReservationName()] = taken, taken; !taken {
		s.headroom = kept.CurrentHeadroom()
	}
	in.Reservations = slices.DeleteFunc(in.Reservations, func(r record.Reservation) bool { return lever.IsOwnReservation(r.Name) && !theirs[r.Name] })
	return s, nil
}

// take unsteers one record, and reports whether this cluster shows it. A job that we sent elsewhere
// counts at home while it waits, and where it is once it has started.
func (s *steered) take(v *lever.View, here string) bool {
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

func (s *steered) show(state *model.State) {
	if state.Warnings = append(state.Warnings, s.warnings...); s.errTools != nil {
		state.Warnings = append(state.Warnings, "the cluster cannot be steered: "+s.errTools.Error())
	} else {
		state.Can = []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement, model.ActionPause}
		if !s.theirHeadroom {
			state.Can = append(state.Can, model.ActionHeadroom)
		}
	}
	if state.Headroom = s.headroom; s.theirHeadroom {
		state.Warnings = append(state.Warnings, "a person has changed or deleted the headroom for short jobs, so Dayahead keeps none")
	}
	for i := range state.Jobs {
		o := &state.Jobs[i]
		job, ok := s.jobs[o.ID.ID]
		if !ok || o.Phase == model.PhaseEnded && o.Ended.Before(job.Submitted) {
			continue
		}
		if o.Steering, o.Overridden = job.steering, job.overridden; job.Submitted.Before(o.ID.Submitted) {
			o.ID.Submitted = job.Submitted
		}
	}
}
