package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
)

const (
	// The planner takes over at this time of day after the warm-up, and searches for so long, as in the demo.
	startTimeOfDay = 14 * time.Hour
	solveTime      = 2 * time.Second
	cyclesToRun    = 7
	scenarioDays   = 3
)

func configFor(scenario *sim.Scenario) planner.Config {
	config := shadow.ConfigFor(scenario, planner.DefaultConfig())
	config.SolveTime, config.CallsPerCycle = model.Duration(solveTime), 0
	return config
}

func takeOverTime(scenario *sim.Scenario) time.Time {
	start, _ := scenario.Span()
	return start.Add(scenario.WarmUp).Truncate(24 * time.Hour).Add(startTimeOfDay)
}

// measureScenario lets the planner steer a built-in scenario for a few cycles.
func measureScenario(ctx context.Context, name string, seed uint64) (m measurements, first *model.Snapshot, err error) {
	newScenario, ok := map[string]func(int, uint64) *sim.Scenario{sim.FiveSitesName: sim.FiveSites, sim.BudgetsName: sim.Budgets}[name]
	if !ok {
		return m, nil, fmt.Errorf("there is no scenario %q", name)
	}
	scenario := newScenario(scenarioDays, seed)
	cluster, p, err := startPlanner(ctx, scenario, configFor(scenario), true /* steers */)
	if err != nil {
		return m, nil, err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	now := takeOverTime(scenario)
	var counted *planner.Cycle
	for len(m.Gaps) < cyclesToRun {
		cluster.Advance(now)
		began := time.Now()
		if now, err = p.Step(ctx, cluster.Now()); err != nil {
			return m, nil, err
		}
		cycle, err := p.LatestPlanned(ctx)
		if err != nil {
			return m, nil, err
		}
		if counted == nil {
			first = cycle.Snapshot
		}
		if cycle != counted {
			counted = cycle
			m.Cycles, m.Gaps = append(m.Cycles, time.Since(began).Seconds()), append(m.Gaps, cycle.Plan.Gap())
		}
	}
	return m, first, nil
}
