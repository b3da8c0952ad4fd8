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
// A replan only repairs the plan. If that costs a deadline or rent, the tick makes a cycle due instead of steering, since a cycle searches harder.
func (p *Planner) tick(ctx context.Context, now time.Time, requested bool) error {
	c := p.newCycle(now)
	read := p.read(ctx, c, false)
	harmed := p.executor.WatchForHarm(c.States, c.At)
	view := p.view(c, false)
	roomCameFree := p.room.CameFree(view, &p.config.Sharing)
	outdated := roomCameFree || harmed || requested || p.advice.HasApproved() || !p.current.HasClustersOf(c.States) || p.current.NeedsReplan(view)
	if !outdated {
		return p.steer(ctx, c, view, false)
	}

	before := p.current
	repair := solver.Options{Seed: p.config.Seed + uint64(now.Unix()), Threads: 1, MendOnly: true}
	if err := p.makePlan(ctx, c, read, startingPoint{before.Snapshot, before.Plan}, repair); err != nil {
		return err
	}
	errShow := p.cycles.ShowReplan(ctx, *c)
	p.showBasis(ctx)
	if p.current.HasNewTrouble(before) && now.Sub(p.timing.lastCycle) >= time.Duration(p.config.Policy.Slot) {
		p.timing.nextCycle = now
		return nil
	}
	return errors.Join(errShow, p.steer(ctx, c, p.view(c, true), false))
}
