package planner

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/solver"
)

// run fills in a cycle as far as it gets.
func (p *Planner) run(ctx context.Context, c *Cycle) error {
	if len(p.clusters) == 0 {
		return errors.New("no cluster is configured")
	}
	if err := p.identities.load(ctx, p.store); err != nil {
		return err
	}
	if err := p.memory.load(ctx, p.store, c); err != nil {
		return err
	}
	if err := p.openBooks(ctx, c); err != nil {
		return err
	}
	p.recall(ctx, c)
	unread := p.read(ctx, c, true)
	p.watchForHarm(c)
	defer p.measure(ctx, c)()
	return p.replan(ctx, c, unread, solver.Options{Seed: p.config.Seed, Threads: p.config.Threads, Iterations: p.config.Iterations})
}

// replan makes a snapshot of a cycle's states, and from the standing plan a new one.
func (p *Planner) replan(ctx context.Context, c *Cycle, unread []model.LeftAlone, options solver.Options) error {
	maker, err := newMaker(p.config, c.At, c.Clusters, c.States, unread)
	if err != nil {
		return err
	}
	var lost []string
	for _, out := range maker.leftOut {
		lost = append(lost, fmt.Sprintf("cluster %s is left out: %s", out.ID, out.Reason))
	}
	// The fault may be this machine's clock, so nothing is forgotten by it.
	if len(lost) == len(p.clusters) {
		return errors.New(strings.Join(lost, "\n"))
	}
	if err := p.locate(ctx, maker); err != nil {
		return err
	}
	maker.pauses, maker.offer = p.pauses, p.offer(c.States, c.At)
	if err := p.trackSpending(ctx, maker); err != nil {
		return err
	}
	maker.learn(&p.memory.Forecast, p.ended)
	maker.keepBooks(p.books, p.ended)
	if p.standing != nil {
		maker.booked = bookedIn(p.standing.snapshot)
	} else if p.recalled != nil {
		maker.booked = bookedIn(p.recalled.Snapshot)
	}
	for _, cluster := range maker.clusters {
		delete(p.ended, cluster.Cluster)
		p.pauses.forget(cluster.State)
	}
	snapshot, warnings := maker.Snapshot()
	c.Snapshot, c.Errors, c.Warnings = &snapshot, lost, append(c.Warnings, warnings...)
	c.count()
	if p.standing != nil {
		options.Previous = carryOver(p.standing.snapshot, p.standing.plan, &snapshot)
	} else if p.recalled != nil {
		options.Previous = carryOver(p.recalled.Snapshot, p.recalled.Plan, &snapshot)
	}
	plan, err := p.plan(ctx, snapshot, options)
	if err != nil {
		return err
	}
	c.Plan, c.Planned, c.Cost, c.Bound = &plan, true, plan.Cost, plan.Bound
	p.standing, p.maker, p.recalled = newStandingPlan(&snapshot, &plan, maker.homes), maker, nil
	return nil
}

// recall fetches the last stored plan after a restart. A damaged one must not stop all later cycles.
func (p *Planner) recall(ctx context.Context, c *Cycle) {
	if p.standing != nil {
		return
	}
	previous, err := p.LatestPlanned(ctx)
	if err != nil && !errors.Is(err, ErrNoCycle) {
		c.Warnings = append(c.Warnings, fmt.Sprintf("planning afresh, without the last plan: %v", err))
	}
	if err != nil || previous.Snapshot == nil {
		return
	}
	for _, state := range previous.States {
		if _, known := p.readAt[state.Cluster]; !known {
			p.readAt[state.Cluster] = previous.At
		}
	}
	p.recalled = previous
}

// carryOver tells each waiting job its place in the previous plan, and returns that plan without the
// jobs that are gone or whose id now belongs to another.
func carryOver(was *model.Snapshot, previous *model.Plan, s *model.Snapshot) *model.Plan {
	submitted := make(map[string]time.Time, len(was.Jobs))
	for i := range was.Jobs {
		submitted[was.Jobs[i].ID] = was.Jobs[i].Submitted
	}
	same := make(map[string]*model.Job, len(s.Jobs))
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Submitted.Equal(submitted[job.ID]) {
			same[job.ID] = job
		}
	}
	pools := map[string]bool{}
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			pools[pool.Name] = true
		}
	}
	plan := *previous
	plan.Jobs = make([]model.Entry, 0, len(plan.Jobs))
	for _, entry := range previous.Jobs {
		job := same[entry.ID]
		if job == nil {
			continue
		}
		plan.Jobs = append(plan.Jobs, entry)
		if job.Running == nil && pools[entry.Pool] {
			job.Planned = &model.Planned{Pool: entry.Pool, Start: entry.Start}
		} else if job.Running != nil && !entry.Pause.IsZero() {
			job.Planned = &model.Planned{Pause: entry.Pause}
		}
	}
	return &plan
}

// plan returns only a plan that has passed the check.
func (p *Planner) plan(ctx context.Context, s model.Snapshot, options solver.Options) (model.Plan, error) {
	problem, err := model.NewProblem(s)
	if err != nil {
		return model.Plan{}, fmt.Errorf("the snapshot is not valid: %w", err)
	}
	if options.Iterations == 0 && !options.MendOnly {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(p.config.SolveTime))
		defer cancel()
	}
	plan, err := p.solve(ctx, s, options)
	if err != nil {
		return model.Plan{}, fmt.Errorf("solving: %w", err)
	}
	if verdict := problem.Check(plan); !verdict.Valid {
		return model.Plan{}, fmt.Errorf("the plan failed its check and is dropped, which is a bug in Dayahead: %w", verdict.Err())
	}
	return plan, nil
}

func (c *Cycle) count() {
	for i := range c.Snapshot.Jobs {
		if c.Snapshot.Jobs[i].Running != nil {
			c.Running++
		}
	}
	c.Waiting, c.LeftAlone = len(c.Snapshot.Jobs)-c.Running, len(c.Snapshot.LeftAlone)
}

// survive turns a panic into an error.
func survive(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic, which is a bug in Dayahead: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
