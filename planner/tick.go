package planner

import (
	"context"
	"errors"
	"time"

	"dayahead/solver"
)

// tick reads the clusters, replans if the current plan no longer fits them, and steers.
// requested says that a person has decided on advice or asked for a replan.
//
// A replan only repairs the plan. If the repair newly misses a deadline, or rents GPUs to meet one, the tick makes a cycle due
// instead of steering, since a cycle searches harder. It does so only if the last cycle was at least a slot ago.
func (p *Planner) tick(ctx context.Context, now time.Time, requested bool) error {
	c := p.newCycle(now)
	read := p.read(ctx, c, false /* withEnded */)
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
	errShow := p.cycles.ShowReplan(ctx, *c)
	p.startWhatIfsFromCurrentPlan(ctx)
	if p.current.HasNewTrouble(before) && now.Sub(p.stepTimes.lastCycle) >= time.Duration(p.config.Policy.Slot) {
		p.stepTimes.nextCycle = now
		return nil
	}
	return errors.Join(errShow, p.steer(ctx, c, p.view(c, true /* fresh */), false /* isCycle */))
}
