package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/store"
	"dayahead/planner/internal/times"
)

// remind tells each guard what is in force.
func (e *Executor) remind() {
	var changes []model.Change
	for _, c := range e.clusters {
		if c.Guard == nil {
			continue
		}
		if changes == nil {
			changes = nets(e.live.inForce(anyCluster))
		}
		c.Guard.Recall(changes)
	}
}

// arm has a cluster's dead-man switch cover what is in force and what is about to be. With neither, it removes the switch.
func (e *Executor) arm(ctx context.Context, c *adapter.Cluster, now time.Time, intended []*store.Write) error {
	// A slow step must not arm a switch that is already due, nor miss that the last one ran meanwhile.
	now = now.Add(time.Since(e.step.Began).Truncate(time.Second))
	if last := e.live.switches[c.Name]; !last.IsZero() && !now.Before(last) {
		e.healthOf(c.Name).switchMayHaveRun = true
	}
	writes, at := append(e.live.inForce(named(c.Name)), intended...), now.Add(time.Duration(e.config.DeadManDelay))
	ctx, cancel := e.store.WhileLeading(ctx)
	defer cancel()
	if err := cmp.Or(e.store.Leads(ctx), times.CheckClock(e.step.Given)); err != nil {
		return err
	}
	if err := e.ask(c.Name, func(adapter.Writer) error { return c.Guard.Arm(ctx, nets(writes), at) }); err != nil {
		return fmt.Errorf("cluster %s: %w", c.Name, err)
	}
	if len(writes) == 0 {
		at = time.Time{}
	}
	e.live.switches[c.Name] = at
	return e.store.PutSwitch(ctx, c.Name, at)
}

// Postpone puts off the switches of the clusters that are being steered, at each cycle and when a third of the delay has passed.
func (e *Executor) Postpone(ctx context.Context, states []*model.State, now time.Time, cycle bool) (err error) {
	for _, state := range states {
		c := e.clusters.Named(state.Cluster)
		if c.Guard == nil || e.healthOf(c.Name).silent != nil {
			continue
		}
		at, needed := e.live.switches[c.Name], len(e.live.inForce(named(c.Name))) > 0
		delay := time.Duration(e.config.DeadManDelay)
		if due := at.Sub(now) <= delay*2/3 || cycle && at.Sub(now) != delay; needed && due || !needed && !at.IsZero() {
			err = errors.Join(err, e.arm(ctx, c, now, nil))
		}
	}
	return err
}

// disarm removes a switch although the ledger still has what stays, which no switch would take back either.
func (e *Executor) disarm(ctx context.Context, c *adapter.Cluster) error {
	defer e.remind()
	c.Guard.Recall(nil)
	if err := c.Guard.Arm(ctx, nil, time.Time{}); err != nil {
		return fmt.Errorf("cluster %s: %w", c.Name, err)
	}
	e.live.switches[c.Name] = time.Time{}
	return e.store.PutSwitch(ctx, c.Name, time.Time{})
}
