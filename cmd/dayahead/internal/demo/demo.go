// Package demo runs the real planner beside the simulated five-sites scenario, on a fast clock, for dayahead demo.
// Start at [Fleet.Run].
package demo

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"dayahead/adapters/sim"
	"dayahead/cmd/dayahead/internal/daemon"
	"dayahead/cmd/dayahead/internal/render"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
	"dayahead/web"
)

// Fleet is the simulated cluster with its planner.
type Fleet struct {
	// Planner keeps its store in memory. The caller closes it.
	Planner *planner.Planner
	// Status has the latest plan, for the web pages.
	Status daemon.SharedStatus

	cluster *sim.Cluster
	// start and end are the simulated times between which the planner runs.
	start, end time.Time
	// elapsed is the simulated time since start, in nanoseconds. The pages' goroutines read it.
	elapsed atomic.Int64
}

// New returns a fleet on which the planner takes every kind of action in one mode.
func New(ctx context.Context, mode planner.Mode) (*Fleet, error) {
	scenario := sim.FiveSites(days, 1) // The seed is fixed, so every demo has the same jobs.
	// In shadow mode the planner rents nothing, so the simulated scheduler rents by a simple rule of its own.
	cluster, err := sim.New(scenario, sim.Options{RentRule: mode == planner.Shadow})
	if err != nil {
		return nil, err
	}
	settings := shadow.ConfigFor(scenario, planner.DefaultConfig())
	settings.SolveTime = model.Duration(solveTime)
	settings.ForecastStarts = "tick"
	settings.KeepCycles = keptCycles
	settings.CallsPerCycle = 0 // No cap, since the one simulated cluster stands for several schedulers.
	steered := planner.Cluster{Name: sim.Name, Reader: cluster}
	if mode != planner.Shadow {
		steered.Writer = sim.NewWriter(cluster)
		steered.Modes = map[model.ActionKind]planner.Mode{
			model.ActionPriority: mode, model.ActionStartTime: mode, model.ActionReservation: mode,
			model.ActionPlacement: mode, model.ActionPause: mode, model.ActionCopy: mode,
		}
	}
	p, err := planner.New(ctx, settings, planner.InMemory, steered)
	if err != nil {
		return nil, err
	}
	first, last := scenario.Span()
	start := first.Add(scenario.WarmUp).Truncate(24 * time.Hour).Add(startTimeOfDay)
	return &Fleet{Planner: p, cluster: cluster, start: start, end: last}, nil
}

// Now returns the simulated time. Any goroutine may call it.
func (f *Fleet) Now() time.Time { return f.start.Add(time.Duration(f.elapsed.Load())) }

// Run plays the scenario until it or the context ends, and writes a line to progress for each plan.
//
// First the scheduler alone fills the cluster, and the first cycle's forecast learns from those jobs. Then the
// simulated clock runs up to speed times as fast as the real one. It stands while the planner works.
func (f *Fleet) Run(ctx context.Context, speed int, progress io.Writer) {
	ticker := time.NewTicker(clockInterval)
	defer ticker.Stop()
	var shown *planner.Cycle
	for now := f.start; now.Before(f.end); {
		f.cluster.Advance(now)
		f.elapsed.Store(int64(now.Sub(f.start)))
		nextStep, failure := f.Planner.Step(ctx, f.cluster.Now())
		if ctx.Err() != nil {
			return
		}
		if failure != nil {
			_, _ = fmt.Fprintln(progress, "warning:", render.Printable(failure.Error()))
		}
		if cycle, err := f.Planner.LatestPlanned(ctx); err == nil && cycle != shown {
			shown = cycle
			f.Status.Set(web.Status{Cycle: cycle})
			_, _ = fmt.Fprintf(progress, "Planned for %s: cost %s, gap %.1f%%\n",
				cycle.At.Format("Mon 15:04"), render.Money(cycle.Cost), 100*cycle.Plan.Gap())
		}
		f.Status.ShowStanding(ctx, f.Planner)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now = now.Add(time.Duration(speed) * clockInterval)
		if nextStep.Before(now) {
			now = nextStep
		}
	}
	_, _ = fmt.Fprintln(progress, "The scenario has ended. The pages keep its last plan.")
}
