package slurm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// readPolicy reads the rules for priority and preemption. slurmrestd tells only some of them, so a cluster
// that is steered is asked through the tools.
func (r *Reader) readPolicy(ctx context.Context, src source, a about, partitions []record.Partition) (*policy.Policy, error) {
	in := policy.Input{Settings: a.settings, Partitions: partitions, AcceptPreemptions: r.options.AcceptPreemptions, PassHigherQOS: r.options.PassHigherQOS}
	if w := r.writer.Load(); w != nil && a.settings == nil {
		if _, err := w.connect(ctx); err == nil { // Without the tools nothing is written, and the read says so.
			if src, a, err = connectTools(ctx, r.options); err != nil {
				return nil, err
			}
			reply, err := src.fetch(ctx, record.Partitions)
			if err != nil {
				return nil, err
			}
			in.Settings, in.Partitions = a.settings, reply.Partitions
		}
	}
	in.QOS, in.ErrQOS = r.readQOS(ctx, src)
	return policy.New(in), nil
}

// readQOS falls back on the last list that was read, since no QOS can be changed while slurmdbd is down.
func (r *Reader) readQOS(ctx context.Context, src source) ([]record.QOS, error) {
	qos, err := src.qos(ctx)
	switch last := r.qos.Load(); {
	case errors.Is(err, errNoAccounting):
		return nil, nil
	case err == nil:
		r.qos.Store(&qos)
	case last != nil:
		return *last, nil
	}
	return qos, err
}

// recentPreemptions is for the planner's watch for harm. Only accounting knows that a requeued job was preempted.
func recentPreemptions(ctx context.Context, src source, rules *policy.Policy, cluster string, listed []record.Job) ([]model.Preempted, error) {
	const recent = 10 * time.Minute
	since := time.Now().Add(-recent)
	ended, err := src.accounted(ctx, cluster, since)
	runs := slices.DeleteFunc(slices.Concat(ended, listed), func(job record.Job) bool {
		return job.Nodes == "" || job.Started.Before(since) && (job.Ended.Before(since) || !slices.Contains(job.States, "PREEMPTED"))
	})
	if err != nil {
		err = fmt.Errorf("the watch for harm sees only the preemptions that cancel a job: %w", err)
	}
	return rules.Preemptions(runs), err
}
