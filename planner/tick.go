package planner

import (
	"context"
	"errors"
	"time"

	"dayahead/planner/internal/fleet"
	"dayahead/solver"
)

// tick reads the clusters, steers those that are steered, and forecasts the starts. requested says that a person has
// decided on advice or asked for a replan.
func (p *Planner) tick(ctx context.Context, now time.Time, requested bool) error {
	c := p.newCycle(now)
	read := p.read(ctx, c, false /* withEnded */)
	var errSteer error
	if p.clusters.AnySteered() {
		errSteer = p.steerAtTick(ctx, c, read, requested)
	}
	// The forecasts come last, so that they delay no write. A cycle that is due makes its own.
	if !now.Before(p.stepTimes.nextCycle) {
		return errSteer
	}
	return errors.Join(errSteer, p.refreshForecasts(ctx, c))
}

// steerAtTick replans if the current plan no longer fits the clusters, and steers.
//
// A replan only repairs the plan. If the repair newly misses a deadline, or rents GPUs to meet one, the tick makes a cycle due
// instead of steering, since a cycle searches harder. It does so only if the last cycle was at least a slot ago.
func (p *Planner) steerAtTick(ctx context.Context, c *Cycle, read fleet.Read, requested bool) error {
	now := c.At
	harmed := p.executor.WatchForHarm(c.States, c.At)
	view := p.view(c, false /* fresh */)
	gpusCameFree := p.freedGPUs.CameFree(view, &p.config.Sharing)
	outdated := gpusCameFree || harmed || requested || p.advice.HasApproved() || !p.current.HasClustersOf(c.States) || p.current.NeedsReplan(view)
	if !outdated {
		return p.steer(ctx, c, view, false /* isCycle */)
	}

	before := p.current
	// MendOnly asks the solver for a quick repair and no search. The time in the seed varies its random choices from tick to tick.
	repair := solver.Options{Seed: p.config.Seed + uint64(now.Unix()), Threads: 1, MendOnly: true}
	if err := p.makePlan(ctx, c, read, startingPoint{before.Snapshot, before.Plan}, repair); err != nil {
		return err
	}
	// Publish the new plan to those who ask questions: why and what-if, here and on the followers.
	if shown, err := p.cycles.Current(ctx); err == nil {
		c.Forecasts = shown.Forecasts
	}
	errShow := p.cycles.ShowReplan(ctx, *c)
	p.startWhatIfsFromCurrentPlan(ctx, fleet.Read{})
	if p.current.HasNewTrouble(before) && now.Sub(p.stepTimes.lastCycle) >= time.Duration(p.config.Policy.Slot) {
		p.stepTimes.nextCycle = now
		return nil
	}
	return errors.Join(errShow, p.steer(ctx, c, p.view(c, true /* fresh */), false /* isCycle */))
}
