package slurm

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

func (t *tools) name() string { return t.settings["ClusterName"] }

// at returns the same tools, aimed at a cluster of the federation.
func (t *tools) at(cluster string) *tools {
	if cluster == t.name() {
		return t
	}
	other := *t
	other.Cluster = cluster
	return &other
}

// job returns one job, or nil if Slurm does not know it.
func (t *tools) job(ctx context.Context, id string) (*record.Job, error) {
	output, err := t.run(ctx, t.local("squeue", "--jobs="+id, "--all", "--states=all", "--array", "--noheader", "--Format="+record.QueueRowFormat)...)
	if err != nil && !strings.Contains(err.Error(), "Invalid job id specified") {
		return nil, err
	}
	return record.DecodeQueueRow(string(output), id)
}

// factors returns the site factors that Slurm shows, by serial number: of some jobs, or else of all.
func (t *tools) factors(ctx context.Context, serials ...string) (map[string]string, error) {
	factors := map[string]string{}
	if t.settings["PriorityType"] != "priority/multifactor" {
		return factors, nil
	}
	command := t.local("sprio", "--noheader", "--format=%i %S")
	if serials != nil {
		command = append(command, "--jobs="+strings.Join(serials, ","))
	}
	output, err := t.run(ctx, command...)
	if err != nil && !strings.Contains(err.Error(), "Unable to find jobs") {
		return nil, err
	}
	for line := range strings.Lines(string(output)) {
		if row := strings.Fields(line); len(row) == 2 {
			factors[row[0]] = row[1]
		}
	}
	return factors, nil
}

var requeueDelay = regexp.MustCompile(`(?:requeue_delay|cred_expire)=(\d+)`)

// newView returns a view with what does not depend on the job.
func (t *tools) newView(job lever.Job, now time.Time) *lever.View {
	seconds := 120
	if m := requeueDelay.FindStringSubmatch(t.settings["SchedulerParameters"] + " " + t.settings["AuthInfo"]); m != nil {
		seconds, _ = strconv.Atoi(m[1])
	}
	return &lever.View{Job: job, Now: now, RequeueWait: time.Duration(seconds+2) * time.Second}
}

// see puts a record in a view. Of a job that went to other clusters, only they know the phase.
func (t *tools) see(ctx context.Context, v *lever.View, job *record.Job) error {
	v.Record, v.AtOtherCluster = job, slices.Contains(job.States, "REVOKED")
	if v.Phase, _ = translate.PhaseOf(job); !v.AtOtherCluster {
		return nil
	}
	v.Phase = model.PhaseEnded
	for _, cluster := range job.Siblings {
		there, err := t.at(cluster).job(ctx, job.ID)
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

// look reads what bears on one kind of action. A job without a user is taken to be anyone's.
func (w *Writer) look(ctx context.Context, t *tools, job lever.Job, kind model.ActionKind) (*lever.View, error) {
	if kind == model.ActionHeadroom {
		reply, err := t.fetch(ctx, record.Reservations)
		return &lever.View{Job: job, Now: time.Now(), Reservations: reply.Reservations}, err
	}
	found, err := t.job(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	v := t.newView(job, time.Time{})
	if found != nil {
		v.User = cmp.Or(job.User, found.User)
		if v.Matches(found, t.name()) {
			if err := t.see(ctx, v, found); err != nil {
				return nil, err
			}
		}
	}
	if kind == model.ActionPriority && v.Phase == model.PhaseWaiting {
		factors, err := t.factors(ctx, found.Serial)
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

// identify looks at the job of an action, with the changes in force on it.
func (w *Writer) identify(ctx context.Context, t *tools, a model.Action) (*lever.View, error) {
	v, err := w.look(ctx, t, lever.Job{Cluster: t.name(), ID: a.Job.ID, Submitted: a.Job.Submitted.Truncate(time.Second)}, a.Kind)
	if err != nil {
		return nil, err
	}
	for _, known := range w.recall.Load().jobs[a.Job.ID] {
		if known.Cluster == v.Cluster && (known.Submitted.Equal(v.Submitted) || v.Record != nil && known.Matches(v.Record, v.Cluster)) {
			v.Job, v.InForce = known.Job, known.changes
			return v, nil
		}
	}
	if v.Record == nil || v.Record.Restarts > 0 && t.submissionsSince(ctx, v.Job) > v.Record.Restarts {
		return nil, fmt.Errorf("no such job was submitted at %s: %w", lever.FormatTime(a.Job.Submitted), model.ErrGone)
	}
	return v, nil
}

// submissionsSince counts the later submissions with a job's id. More than its requeues mean that the
// id has gone to another job. Without accounting there is no telling, and it returns zero.
func (t *tools) submissionsSince(ctx context.Context, job lever.Job) int {
	output, err := t.run(ctx, t.local("sacct", "--jobs="+job.ID, "--allusers", "--allocations", "--duplicates", "--noheader", "--parsable2", "--format=JobID,Submit")...)
	if err != nil {
		return 0
	}
	later := map[int64]bool{}
	for line := range strings.Lines(string(output)) {
		id, submit, _ := strings.Cut(strings.TrimSpace(line), "|")
		if at, err := strconv.ParseInt(submit, 10, 64); err == nil && id == job.ID && at > job.Submitted.Unix() {
			later[at] = true
		}
	}
	return len(later)
}
