package slurm

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

// requeueDelay finds the setting for how many seconds Slurm keeps a requeued job from starting.
var requeueDelay = regexp.MustCompile(`(?:requeue_delay|cred_expire)=(\d+)`)

// newView returns a view of a job with only the parts that need no question to Slurm. A view is what Slurm shows of
// one job's levers, together with what Dayahead has written to them.
func (t *tools) newView(job lever.Job, now time.Time) *lever.View {
	seconds := defaultRequeueDelaySeconds
	if m := requeueDelay.FindStringSubmatch(t.settings["SchedulerParameters"] + " " + t.settings["AuthInfo"]); m != nil {
		seconds, _ = strconv.Atoi(m[1])
	}
	wait := time.Duration(seconds+requeueDelayMarginSeconds) * time.Second
	return &lever.View{Job: job, Now: now, RequeueWait: wait}
}

// setRecord puts a job's record and its phase in a view. If the job went to other clusters of the federation, its
// record here is REVOKED, and those clusters are asked for the phase.
func (t *tools) setRecord(ctx context.Context, v *lever.View, job *record.Job) error {
	v.Record = job
	v.AtOtherCluster = slices.Contains(job.States, "REVOKED")
	v.Phase, _ = translate.PhaseOf(job)
	if !v.AtOtherCluster {
		return nil
	}
	v.Phase = model.PhaseEnded // This stands if no other cluster has the job either.
	for _, cluster := range job.Siblings {
		there, err := t.forCluster(cluster).job(ctx, job.ID)
		if err != nil {
			return fmt.Errorf("cluster %s: %w", cluster, err)
		}
		if there != nil && !slices.Contains(there.States, "REVOKED") {
			v.Phase, _ = translate.PhaseOf(there)
			break
		}
	}
	return nil
}

// readView asks Slurm for all that bears on one kind of action on a job. If job has no User, a record of any user
// matches. The view has no Record if the job is gone, or its id is now another job's.
func (w *Writer) readView(ctx context.Context, t *tools, job lever.Job, kind model.ActionKind) (*lever.View, error) {
	if kind == model.ActionHeadroom {
		reply, err := t.fetch(ctx, record.Reservations)
		return &lever.View{Job: job, Now: time.Now(), Reservations: reply.Reservations}, err
	}
	found, err := t.job(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	v := t.newView(job, time.Time{}) // Now is set below, once Slurm has answered.
	if found != nil {
		v.User = cmp.Or(job.User, found.User)
		if v.Matches(found, t.clusterName()) {
			if err := t.setRecord(ctx, v, found); err != nil {
				return nil, err
			}
		}
	}
	if kind == model.ActionPriority && v.Phase == model.PhaseWaiting {
		factors, err := t.siteFactors(ctx, found.Serial)
		if err != nil {
			return nil, err
		}
		v.SiteFactor = factors[found.Serial]
	}
	if kind == model.ActionReservation {
		reply, err := t.fetch(ctx, record.Reservations)
		if err != nil {
			return nil, err
		}
		v.Reservations = reply.Reservations
	}
	v.Now = time.Now()
	return v, nil
}

// viewForAction returns the view of an action's job, with the changes in force on it. The error is [model.ErrGone]
// if the job is not known and has no changes in force.
func (w *Writer) viewForAction(ctx context.Context, t *tools, a model.Action) (*lever.View, error) {
	job := lever.Job{Cluster: t.clusterName(), ID: a.Job.ID, Submitted: a.Job.Submitted.Truncate(time.Second)}
	v, err := w.readView(ctx, t, job, a.Kind)
	if err != nil {
		return nil, err
	}
	for _, entry := range w.inForce.Load().jobs[a.Job.ID] {
		if entry.Cluster == v.Cluster &&
			(entry.Submitted.Equal(v.Submitted) || v.Record != nil && entry.Matches(v.Record, v.Cluster)) {
			v.Job = entry.Job
			v.InForce = entry.changes
			return v, nil
		}
	}
	// A requeued job shows a later submission, and so does another job that got the id. Accounting tells them apart:
	// another job has more submissions than requeues.
	if v.Record == nil || v.Record.Restarts > 0 && t.submissionsSince(ctx, v.Job) > v.Record.Restarts {
		return nil, fmt.Errorf("no such job was submitted at %s: %w", lever.FormatTime(a.Job.Submitted), model.ErrGone)
	}
	return v, nil
}
