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

// tellGuardsInForce tells each cluster's guard which changes are in force, so that its adapter can tell Dayahead's values from a person's.
func (e *Executor) tellGuardsInForce() {
	var changes []model.Change
	for _, c := range e.clusters {
		if c.Guard == nil {
			continue
		}
		if changes == nil {
			changes = netChanges(e.live.inForce(anyCluster))
		}
		c.Guard.Recall(changes)
	}
}

// arm sets a cluster's dead-man switch to take back, after the configured delay, the writes that are in force and
// the intended ones, which are about to be made. If there are none of either, arm removes the switch.
func (e *Executor) arm(ctx context.Context, c *adapter.Cluster, now time.Time, intended []*store.Write) error {
	// Count the time that the step has taken. A slow step must not arm a switch that is already due, nor miss that the last one ran meanwhile.
	now = now.Add(time.Since(e.step.Began).Truncate(time.Second))
	if last := e.live.switchDue[c.Name]; !last.IsZero() && !now.Before(last) {
		e.healthOf(c.Name).switchMayHaveRun = true
	}
	writes := append(e.live.inForce(onlyCluster(c.Name)), intended...)
	due := now.Add(time.Duration(e.config.DeadManDelay))
	ctx, cancel := e.store.WhileLeading(ctx)
	defer cancel()
	if err := cmp.Or(e.store.Leads(ctx), times.CheckClock(e.step.CalledAt)); err != nil {
		return err
	}
	if err := e.callWriter(c.Name, func(adapter.Writer) error { return c.Guard.Arm(ctx, netChanges(writes), due) }); err != nil {
		return fmt.Errorf("cluster %s: %w", c.Name, err)
	}
	if len(writes) == 0 {
		due = time.Time{}
	}
	e.live.switchDue[c.Name] = due
	return e.store.PutSwitch(ctx, c.Name, due)
}

// PostponeSwitches arms the dead-man switches of the given clusters anew: at each cycle, and at a tick once a third of
// dead_man_delay has passed.
// It removes the switch of a cluster on which nothing is in force.
func (e *Executor) PostponeSwitches(ctx context.Context, states []*model.State, now time.Time, isCycle bool) (err error) {
	for _, state := range states {
		c := e.clusters.Named(state.Cluster)
		if c.Guard == nil || e.healthOf(c.Name).unresponsive != nil {
			continue
		}
		due := e.live.switchDue[c.Name]
		needed := len(e.live.inForce(onlyCluster(c.Name))) > 0
		delay := time.Duration(e.config.DeadManDelay)
		// The switch is due a whole delay from now only if this step has armed it.
		justArmed := due.Sub(now) == delay
		shouldRenew := due.Sub(now) <= delay*2/3 || isCycle && !justArmed
		if needed && shouldRenew || !needed && !due.IsZero() {
			err = errors.Join(err, e.arm(ctx, c, now, nil))
		}
	}
	return err
}

// disarm removes a cluster's dead-man switch after an undo. Writes that the undo had to leave, such as the placement
// of a running job, may still be in force, but a switch could not take them back either.
func (e *Executor) disarm(ctx context.Context, c *adapter.Cluster) error {
	defer e.tellGuardsInForce()
	c.Guard.Recall(nil)
	if err := c.Guard.Arm(ctx, nil, time.Time{}); err != nil {
		return fmt.Errorf("cluster %s: %w", c.Name, err)
	}
	e.live.switchDue[c.Name] = time.Time{}
	return e.store.PutSwitch(ctx, c.Name, time.Time{})
}
