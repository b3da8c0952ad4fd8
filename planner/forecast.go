package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"dayahead/internal/outlook"
	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/panics"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/starts"
)

// forecastStarts returns the forecasts for a read, by the current plan. It returns nil if the configuration turns them off.
func (p *Planner) forecastStarts(ctx context.Context, c *Cycle, isTick bool) (report *outlook.Report, err error) {
	if p.config.ForecastStarts == settings.ForecastNever {
		return nil, nil
	}
	defer func(began time.Time) { p.forecastTook = time.Since(began) }(time.Now())
	err = panics.Catch(func() error {
		basis := p.forecastBasis(c)
		basis.KeepUnchanged = isTick
		report, err = starts.Update(ctx, basis, c.States, p.tracker.TakePast(), c.At)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("no starts could be forecast: %w", err)
	}
	// Only a cycle is stored, so it takes along the outcomes that the ticks before it have seen.
	p.outcomes = append(p.outcomes, report.Outcomes...)
	report.Outcomes = nil
	return report, nil
}

// forecastBasis returns the current plan, with the levers that a read shows.
func (p *Planner) forecastBasis(c *Cycle) *starts.Basis {
	basis := starts.BasisOf(p.current.Result, p.current.Plan)
	basis.Levers = p.levers(c)
	return basis
}

// addForecasts gives a cycle that has a plan its forecasts. A failure is only a warning, since the plan can do without them.
func (p *Planner) addForecasts(ctx context.Context, c *Cycle) {
	report, err := p.forecastStarts(ctx, c, false /* isTick */)
	if err != nil {
		c.Warnings = append(c.Warnings, err.Error())
	}
	if report != nil {
		report.Outcomes, p.outcomes = p.outcomes, nil
		c.Forecasts = report
	}
}

// forecastsAtTicks reports whether the clusters are read between cycles for the sake of the forecasts.
func (p *Planner) forecastsAtTicks() bool { return p.config.ForecastStarts == settings.ForecastAtTicks }

// refreshForecasts forecasts the starts anew from a tick's read, and shows them with the current plan. It does so if a job
// has joined or left the queue, and otherwise once in a slot. On a very large cluster it does so only so often that
// forecasts take one part in restAfterForecast of the time.
func (p *Planner) refreshForecasts(ctx context.Context, c *Cycle) error {
	const restAfterForecast = 4
	shown, err := p.cycles.Current(ctx)
	if err != nil || !p.forecastsAtTicks() || len(c.States) == 0 {
		return err
	}
	old := cmp.Or(shown.Forecasts, new(outlook.Report))
	age := c.At.Sub(old.At)
	if age < restAfterForecast*p.forecastTook || age < time.Duration(p.config.Policy.Slot) && hasSameJobs(old, c) {
		return nil
	}
	refreshed := *shown
	if refreshed.Forecasts, err = p.forecastStarts(ctx, c, true /* isTick */); err != nil {
		return err
	}
	refreshed.Forecasts.KeepUnread(old)
	err = p.cycles.ShowReplan(ctx, refreshed)
	p.startWhatIfsFromCurrentPlan(ctx, fleet.Read{At: c.At, States: c.States})
	return err
}

// hasSameJobs reports whether a read has the jobs of a report, and those wait that waited then.
func hasSameJobs(report *outlook.Report, c *Cycle) bool {
	before, jobs := report.ByID(), 0
	for _, state := range c.States {
		isNew := func(o model.Observed) bool {
			if o.Phase == model.PhaseEnded {
				return false
			}
			jobs++
			j := before[c.Name(state.Cluster, o.ID.ID)]
			return j == nil || j.Running == (o.Phase == model.PhaseWaiting)
		}
		if slices.ContainsFunc(state.Jobs, isNew) {
			return false
		}
	}
	return jobs == len(report.Jobs)
}
