package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/follow"
	"dayahead/planner/internal/panics"
	"dayahead/planner/internal/search"
	"dayahead/planner/internal/snapshot"
	"dayahead/solver"
)

// newCycle returns the empty record of a cycle or a tick.
func (p *Planner) newCycle(now time.Time) *Cycle {
	return &Cycle{Summary: Summary{At: now.UTC(), Clusters: p.clusters.Names()}}
}

// runCycle reads the clusters and searches for a new plan. It fills in the cycle as far as it gets.
func (p *Planner) runCycle(ctx context.Context, c *Cycle) error {
	if len(p.clusters) == 0 {
		return errors.New("no cluster is configured")
	}
	warnings, err := p.tracker.Load(ctx)
	c.Warnings = append(c.Warnings, warnings...)
	if err != nil {
		return err
	}
	previous := p.previousPlan(ctx, c)
	read := p.read(ctx, c, true /* withEnded */)
	p.executor.WatchForHarm(c.States, c.At)
	// The meters measure the jobs' use of their GPUs in the background, while the plan is made.
	awaitMeters := p.readers.Measure(ctx, c, p.cycles)
	defer awaitMeters()
	options := solver.Options{Seed: p.config.Seed, Threads: p.config.Threads, Iterations: p.config.Iterations}
	if err := p.makePlan(ctx, c, read, previous, options); err != nil {
		return err
	}
	p.addForecasts(ctx, c)
	return nil
}

// startingPoint is the plan from which a search starts, with its snapshot. Both are nil before the first plan.
type startingPoint struct {
	snapshot *model.Snapshot
	plan     *model.Plan
}

// previousPlan returns the current plan, or after a restart the last stored one.
// A stored plan that is damaged is only a warning, since it must not stop all later cycles.
func (p *Planner) previousPlan(ctx context.Context, c *Cycle) startingPoint {
	if p.current != nil {
		return startingPoint{p.current.Snapshot, p.current.Plan}
	}
	stored, err := p.cycles.LatestPlanned(ctx)
	if err != nil && !errors.Is(err, ErrNoCycle) {
		c.Warnings = append(c.Warnings, fmt.Sprintf("planning afresh, without the last plan: %v", err))
	}
	if err != nil || stored.Snapshot == nil {
		return startingPoint{}
	}
	// The next read must include the jobs that have ended since that cycle.
	for _, state := range stored.States {
		p.tracker.AssumeRead(state.Cluster, stored.At)
	}
	return startingPoint{stored.Snapshot, stored.Plan}
}

// read asks all clusters for their states, and adds those to the cycle. It also starts the copies of data that are due.
// withEnded also asks for ended jobs. Only a cycle sets it, since the query is a load on the cluster's accounting.
func (p *Planner) read(ctx context.Context, c *Cycle, withEnded bool) fleet.Read {
	// calledAt is c.At with the monotonic reading that shows whether the clock is set during the read.
	states, failed := p.readers.All(ctx, p.stepTimes.calledAt, func(cluster string) time.Time {
		if withEnded {
			return p.tracker.EndedSince(cluster, c.At)
		}
		return time.Time{}
	})
	for i := range states {
		p.tracker.NoteRead(&states[i], c.At, withEnded)
	}
	p.datasets.NoteRead(states, c.At)
	if err := p.datasets.AdvanceCopies(ctx, p.clusters, c.At); err != nil {
		c.Warnings = append(c.Warnings, fmt.Sprintf("copies are held up: %v", err))
	}
	c.States = states
	return fleet.Read{At: c.At, Configured: len(p.clusters), States: states, Failed: failed}
}

// makePlan turns a read into a snapshot and a plan, which becomes the current one.
func (p *Planner) makePlan(ctx context.Context, c *Cycle, read fleet.Read, previous startingPoint, options solver.Options) error {
	// 1. Join the clusters into one fleet.
	f, err := fleet.New(p.config, read)
	if err != nil {
		return err
	}
	var leftOut []string
	for _, cluster := range f.LeftOut {
		leftOut = append(leftOut, fmt.Sprintf("cluster %s is left out: %s", cluster.ID, cluster.Reason))
	}
	// If every cluster is left out, this machine's clock may be wrong. Stop here, since the tracker drops records by their age.
	if len(leftOut) == len(p.clusters) {
		return errors.New(strings.Join(leftOut, "\n"))
	}

	// 2. Learn from the read, and gather all that the snapshot depends on.
	data, copyWarnings, err := p.datasets.Locate(ctx, f)
	if err != nil {
		return err
	}
	facts, err := p.tracker.Update(ctx, f)
	if err != nil {
		return err
	}
	inputs := draft.Inputs{Config: p.config, Fleet: f, Facts: facts, Data: data, Levers: p.levers(c)}

	// 3. Make the snapshot.
	built := snapshot.Build(inputs, previous.snapshot)
	cycle.SetSnapshot(c, built.Snapshot)
	c.Errors = leftOut
	c.Warnings = slices.Concat(c.Warnings, copyWarnings, built.Warnings)

	// 4. Search, from the previous plan on.
	if previous.snapshot != nil {
		options.Previous = search.CarryOver(previous.snapshot, previous.plan, built.Snapshot)
		built.DropFreeChanges()
	}
	plan, err := search.Within(ctx, time.Duration(p.config.SolveTime), p.solve, *built.Snapshot, options)
	if err != nil {
		return err
	}

	if plan.Starved && options.Iterations == 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("the search was starved: solve_time (%s) ran out during its first stages, "+
			"and a better plan might cost up to %.0f%% less; raise solve_time, or give Dayahead more cores", p.config.SolveTime, 100*plan.Gap()))
	}

	// 5. Adopt the plan.
	c.Plan, c.Planned, c.Cost, c.Bound = &plan, true, plan.Cost, plan.Bound
	p.tracker.RecordCharges(built.Charges)
	p.current = follow.NewPlan(built, &plan)
	for _, cluster := range f.Clusters {
		p.tracker.NotePlan(p.current.Waiting(cluster), f.Now)
	}
	return nil
}

// record stores a cycle with what was learned from it, and makes it the one that Latest returns even if storing fails.
func (p *Planner) record(ctx context.Context, c *Cycle) error {
	// A shutdown that cut the search short still leaves a plan worth keeping.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	err := panics.Catch(func() error {
		return cmp.Or(p.cycles.Store(ctx, c, p.config.KeepCycles), p.tracker.SaveAfterCycle(ctx, c.At), p.recordTeams(ctx, c))
	})
	if err != nil {
		c.Errors = append(c.Errors, err.Error())
	}
	p.cycles.Show(c)
	if c.Planned {
		p.startWhatIfsFromCurrentPlan(ctx, fleet.Read{})
	}
	return err
}

// recordTeams works out the teams' shares after a cycle. Teams returns them from then on, and they are stored with the books.
func (p *Planner) recordTeams(ctx context.Context, c *Cycle) error {
	if !c.Planned {
		return nil
	}
	shares := p.current.Budgets.Report(c.Snapshot)
	p.shares.Store(shares)
	return p.tracker.SaveBooks(ctx, shares)
}
