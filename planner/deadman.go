package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

// Guard is what a real cluster needs beside a Writer, since it does not know which values are ours.
type Guard interface {
	// Recall tells the cluster's reader and writer which changes are in force, on all clusters.
	Recall(inForce []model.Change)
	// Arm has the cluster take back these changes and the recalled ones at a time, unless it is armed again before.
	Arm(ctx context.Context, inForce []model.Change, at time.Time) error
}

// remind tells each guard what is in force.
func (p *Planner) remind() {
	var changes []model.Change
	for _, c := range p.clusters {
		if c.Guard == nil {
			continue
		}
		if changes == nil {
			changes = nets(p.ledger.inForce(anyCluster))
		}
		c.Guard.Recall(changes)
	}
}

// arm has a cluster's dead-man switch cover what is in force and what is about to be. With neither, it removes the switch.
func (p *Planner) arm(ctx context.Context, c *Cluster, now time.Time, intended []*store.Write) error {
	// A slow step must not arm a switch that is already due, nor miss that the last one ran meanwhile.
	now = now.Add(time.Since(p.began).Truncate(time.Second))
	if last := p.ledger.switches[c.Name]; !last.IsZero() && !now.Before(last) {
		p.overtaken[c.Name] = true
	}
	writes, at := append(p.ledger.inForce(named(c.Name)), intended...), now.Add(time.Duration(p.config.DeadManDelay))
	ctx, cancel := p.store.WhileLeading(ctx)
	defer cancel()
	if err := cmp.Or(p.store.Leads(ctx), p.clockJumped()); err != nil {
		return err
	}
	if err := p.ask(c.Name, func(Writer) error { return c.Guard.Arm(ctx, nets(writes), at) }); err != nil {
		return fmt.Errorf("cluster %s: %w", c.Name, err)
	}
	if len(writes) == 0 {
		at = time.Time{}
	}
	p.ledger.switches[c.Name] = at
	return p.store.PutSwitch(ctx, c.Name, at)
}

// postpone puts off the switches of the clusters that are being steered, at each cycle and when a third of the delay has passed.
func (p *Planner) postpone(ctx context.Context, states []*model.State, now time.Time, cycle bool) (err error) {
	for _, state := range states {
		c := p.clusterNamed(state.Cluster)
		if c.Guard == nil || p.silent[c.Name] != nil {
			continue
		}
		at, needed := p.ledger.switches[c.Name], len(p.ledger.inForce(named(c.Name))) > 0
		delay := time.Duration(p.config.DeadManDelay)
		if due := at.Sub(now) <= delay*2/3 || cycle && at.Sub(now) != delay; needed && due || !needed && !at.IsZero() {
			err = errors.Join(err, p.arm(ctx, c, now, nil))
		}
	}
	return err
}

// reconcile finds out what became of writes that were cut off, and of those that a dead-man switch may
// have taken back. It returns, by cluster, why it could not; such a cluster is not written to.
func (p *Planner) reconcile(ctx context.Context, now time.Time) map[string]error {
	var doubts map[string]error
	for i := range p.clusters {
		c := &p.clusters[i]
		if c.Writer == nil {
			continue
		}
		if err := p.reconcileWith(ctx, c, now); err != nil {
			if doubts == nil {
				doubts = map[string]error{}
			}
			doubts[c.Name] = fmt.Errorf("cluster %s is not steered, since the journal cannot be held against it: %w", c.Name, err)
		}
	}
	p.remind()
	return doubts
}

func (p *Planner) reconcileWith(ctx context.Context, c *Cluster, now time.Time) error {
	if at := p.ledger.switches[c.Name]; !at.IsZero() && !now.Before(at) {
		p.overtaken[c.Name] = true
	}
	if s := p.stalls[c.Name]; s != nil {
		return s.err()
	}
	err := p.resolveDoubts(ctx, c)
	if err == nil && p.overtaken[c.Name] {
		err = p.noticeSwitch(ctx, c)
		p.overtaken[c.Name] = err != nil
	}
	if err != nil {
		return err
	}
	return p.noticeLateWrites(ctx, c, now)
}

func (p *Planner) resolveDoubts(ctx context.Context, c *Cluster) error {
	first := true
	for _, w := range slices.Clone(p.ledger.doubtful) {
		if w.Job.Cluster != c.Name {
			continue
		}
		p.remind()
		if err := p.resolve(ctx, c.Writer, w, WriteSkipped, "it was cut off"); err != nil {
			return err
		}
		if first {
			p.ledger.watch(w)
		}
		first = false
		p.ledger.doubtful = slices.DeleteFunc(p.ledger.doubtful, func(other *store.Write) bool { return other == w })
	}
	return nil
}

// resolve settles a write by the present value of its field. If it was not made, it gets the given outcome.
func (p *Planner) resolve(ctx context.Context, writer Writer, w *store.Write, otherwise WriteOutcome, cause string) error {
	if w.Kind == model.ActionCopy {
		p.ledger.settle(w, otherwise, cause) // Asking for a copy again does no harm.
		return nil
	}
	p.calls++
	value, err := writer.Current(ctx, w.Change)
	switch {
	case errors.Is(err, model.ErrGone):
		p.ledger.settle(w, otherwise, cause+"; "+err.Error())
	case err != nil:
		return err
	case value == w.New:
		p.ledger.settle(w, WriteDone, "")
	case w.Once:
		// A job shows as running while it writes its checkpoint.
		p.ledger.settle(w, WriteUnsure, cause)
	case value == w.Original && value != w.Old:
		// Half of a replacement was made. That is no person's doing.
		p.ledger.settle(w, otherwise, cause)
		p.ledger.release(leverOf(w.Job, w.Kind), w.Field, "it was gone after a write that failed")
	default:
		p.ledger.settle(w, otherwise, cause)
	}
	return nil
}

// noticeSwitch keeps what the switch took back from passing for a person's doing.
func (p *Planner) noticeSwitch(ctx context.Context, c *Cluster) error {
	p.remind()
	for _, w := range p.ledger.inForce(named(c.Name)) {
		value, err := c.Writer.Current(ctx, net(w))
		switch {
		case err != nil && !errors.Is(err, model.ErrGone):
			return err
		case err != nil || value == w.Original:
			p.ledger.release(leverOf(w.Job, w.Kind), w.Field, "it was gone once the dead-man switch was due")
		}
	}
	return nil
}
