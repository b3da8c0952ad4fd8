package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
)

// read asks all clusters at once, and adds their states to the cycle. It returns those that failed.
// Only a cycle asks for ended jobs, which takes the accounting. Those that a read brings are kept for the forecast.
func (p *Planner) read(ctx context.Context, c *Cycle, ended bool) (unread []model.LeftAlone) {
	reads := make([]*reading, len(p.clusters))
	for i, cluster := range p.clusters {
		since := p.memory.since(cluster.Name, c.At, time.Duration(p.config.History))
		if last := p.lastRead(cluster.Name, c.At); last.Before(since) {
			since = last
		}
		if wanted := p.booksSince(cluster.Name, c.At); wanted.Before(since) {
			since = wanted
		}
		if !ended {
			since = time.Time{}
		}
		reads[i] = p.beginRead(ctx, &p.clusters[i], since)
	}
	p.awaitReads(reads)
	jumped := p.clockJumped()
	for i, cluster := range p.clusters {
		r := reads[i]
		if err := cmp.Or(r.err, jumped); err != nil {
			unread = append(unread, model.LeftAlone{Kind: "cluster", ID: cluster.Name, Reason: err.Error()})
			continue
		}
		jobs := r.state.Jobs
		if ended {
			p.memory.note(cluster.Name, c.At, jobs)
			jobs, p.ended[cluster.Name] = splitPast(jobs, p.lastRead(cluster.Name, c.At))
			p.readAt[cluster.Name] = c.At
		}
		r.state.Cluster, r.state.Jobs = cluster.Name, p.identities.restore(cluster.Name, jobs, c.At)
		p.saved.restore(r.state.Jobs, p.pauses)
		c.States = append(c.States, r.state)
	}
	p.offerCopies(ctx, c)
	return unread
}

// lastRead is now for a cluster that has not been read, and after the clock was set back.
func (p *Planner) lastRead(cluster string, now time.Time) time.Time {
	if last, known := p.readAt[cluster]; known && last.Before(now) {
		return last
	}
	return now
}

// readCluster tries again without ended jobs, since a cycle can do without accounting.
func (p *Planner) readCluster(ctx context.Context, r Reader, since time.Time) (model.State, error) {
	state, err := p.readOnce(ctx, r, since)
	if err == nil || ctx.Err() != nil || since.IsZero() {
		return state, err
	}
	state, again := p.readOnce(ctx, r, time.Time{})
	if again != nil {
		return model.State{}, err
	}
	state.Warnings = append(slices.Clip(state.Warnings), fmt.Sprintf("it was read without its ended jobs, after a read with them failed: %v", err))
	state.Unaccounted = true
	return state, nil
}

func (p *Planner) readOnce(ctx context.Context, r Reader, since time.Time) (state model.State, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(p.config.ReadTimeout))
	defer cancel()
	err = survive(func() (err error) {
		state, err = r.Read(ctx, since)
		return err
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within the read_timeout of %s: %w", p.config.ReadTimeout, err)
	}
	return state, err
}

// splitPast sets apart the jobs that ended before a time. It does not change the list.
func splitPast(jobs []model.Observed, t time.Time) (present, past []model.Observed) {
	for i := range jobs {
		if endedBefore(&jobs[i], t) {
			past = append(past, jobs[i])
		}
	}
	if past == nil {
		return jobs, nil
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(o model.Observed) bool { return endedBefore(&o, t) }), past
}
