package main

import (
	"context"
	"errors"
	"time"

	"dayahead/adapters/sim"
	"dayahead/planner"
	"dayahead/shadow"
)

// forecastDays is for how long measureStarts follows the forecasts, and forecastIterations how long each cycle searches.
const (
	forecastDays       = 3
	forecastIterations = 2000
)

// measureStarts runs the planner beside five-sites as the demo does, and returns what the product reports of its own
// forecasts of starts. Unless steers is set, the planner is in shadow mode.
func measureStarts(ctx context.Context, steers bool, seed uint64) (h shadow.Hindsight, err error) {
	scenario := sim.FiveSites(forecastDays+scenarioDays, seed)
	config := configFor(scenario)
	config.Iterations, config.ForecastStarts = forecastIterations, "tick"
	cluster, p, err := startPlanner(ctx, scenario, config, steers)
	if err != nil {
		return h, err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	from := takeOverTime(scenario)
	for now := from; now.Before(from.Add(forecastDays * 24 * time.Hour)); {
		cluster.Advance(now)
		if now, err = p.Step(ctx, cluster.Now()); err != nil {
			return h, err
		}
	}
	return shadow.Review(ctx, p, from)
}

// startPlanner returns a scenario's cluster with a planner beside it. In shadow mode the scheduler rents by its own rule.
func startPlanner(ctx context.Context, scenario *sim.Scenario, config planner.Config, steers bool) (*sim.Cluster, *planner.Planner, error) {
	cluster, err := sim.New(scenario, sim.Options{RentRule: !steers})
	if err != nil {
		return nil, nil, err
	}
	adapters := planner.Cluster{Name: sim.Name, Reader: cluster}
	if steers {
		adapters.Writer = sim.NewWriter(cluster)
	}
	p, err := planner.New(ctx, config, planner.InMemory, adapters)
	return cluster, p, err
}
