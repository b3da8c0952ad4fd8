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

// readPolicy reads the rules for priority and preemption. They come from the QOS, the partitions and the settings
// of slurm.conf, and slurmrestd does not tell the last. So for a cluster that is steered, all of them are read through
// the command-line tools, even if src is slurmrestd.
func (r *Reader) readPolicy(
	ctx context.Context, src source, info clusterInfo, partitions []record.Partition,
) (*policy.Policy, error) {
	in := policy.Input{
		Settings:          info.settings,
		Partitions:        partitions,
		AcceptPreemptions: r.options.AcceptPreemptions,
		PassHigherQOS:     r.options.PassHigherQOS,
	}
	// A cluster has a writer if it is steered, and the settings are nil if src is slurmrestd.
	if w := r.writer.Load(); w != nil && info.settings == nil {
		// The writer's connection shows that the tools lead to this cluster. If they do not, nothing is written anyway.
		if _, err := w.connect(ctx); err == nil {
			// That connection is kept for long, so a new one fetches the present settings. It replaces src from here on.
			if src, info, err = connectTools(ctx, r.options); err != nil {
				return nil, err
			}
			reply, err := src.fetch(ctx, record.Partitions)
			if err != nil {
				return nil, err
			}
			in.Settings = info.settings
			in.Partitions = reply.Partitions
		}
	}
	in.QOS, in.ErrQOS = r.qos.orLast(src.qos(ctx))
	if in.EnforcesLimits() {
		in.Associations, in.ErrAssociations = r.associations.orLast(src.associations(ctx, info.name))
	}
	return policy.New(in), nil
}

// lastRead keeps the last list that could be read from slurmdbd. The list stays true while slurmdbd is down, since
// nobody can change it then.
type lastRead[T any] struct{ list atomic.Pointer[[]T] }

// orLast takes the result of a read, and keeps the list if there was no error. After an error it returns the last
// list instead, if there is one. A cluster without accounting has an empty list, and no error.
func (l *lastRead[T]) orLast(list []T, err error) ([]T, error) {
	last := l.list.Load()
	switch {
	case errors.Is(err, errNoAccounting):
		return nil, nil
	case err == nil:
		l.list.Store(&list)
	case last != nil:
		return *last, nil
	}
	return list, err
}

// recentPreemptions returns the preemptions of the last minutes, for the planner's watch for harm. listed are the
// jobs that were already read. Only accounting knows that a requeued job was preempted. So if accounting fails, the
// result is incomplete, and comes with an error.
func recentPreemptions(
	ctx context.Context, src source, rules *policy.Policy, cluster string, listed []record.Job,
) ([]model.Preempted, error) {
	since := time.Now().Add(-preemptionLookBack)
	ended, err := src.accounted(ctx, cluster, since)
	// A victim is a run that was preempted lately, and its preemptor one that started lately. Drop all other runs,
	// and the jobs that never had nodes.
	runs := slices.DeleteFunc(slices.Concat(ended, listed), func(job record.Job) bool {
		return job.Nodes == "" ||
			job.Started.Before(since) && (job.Ended.Before(since) || !slices.Contains(job.States, "PREEMPTED"))
	})
	if err != nil {
		err = fmt.Errorf("the watch for harm sees only the preemptions that cancel a job: %w", err)
	}
	return rules.Preemptions(runs), err
}
