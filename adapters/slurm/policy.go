package slurm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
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
	in.QOS, in.ErrQOS = r.qos.orLast(src.qos(ctx))
	if in.EnforcesLimits() {
		in.Associations, in.ErrAssociations = r.associations.orLast(src.associations(ctx, a.name))
	}
	return policy.New(in), nil
}

// lastRead keeps the last list that could be read from slurmdbd. It still holds while slurmdbd is down, since nothing can be changed then.
type lastRead[T any] struct{ list atomic.Pointer[[]T] }

// orLast takes the result of a read. It returns the last list instead of an error, if there is one.
func (l *lastRead[T]) orLast(list []T, err error) ([]T, error) {
	switch last := l.list.Load(); {
	case errors.Is(err, errNoAccounting):
		return nil, nil
	case err == nil:
		l.list.Store(&list)
	case last != nil:
		return *last, nil
	}
	return list, err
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
