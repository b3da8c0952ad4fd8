package planner

import (
	"context"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/steer"
)

// Writer carries out actions on one cluster.
type Writer interface {
	// Prepare reads the job again and returns the changes that the action takes, without making them.
	Prepare(ctx context.Context, a model.Action) ([]model.Change, error)
	// Apply makes a change, but only if the value is still its Old.
	Apply(ctx context.Context, c model.Change) error
}

func (p *Planner) writerOf(cluster string) Writer {
	for _, c := range p.clusters {
		if c.Name == cluster {
			return c.Writer
		}
	}
	return nil
}

func (p *Planner) steers() bool {
	for _, c := range p.clusters {
		if c.Writer != nil {
			return true
		}
	}
	return false
}

// carryOut makes the moves. One that the cluster refuses is dropped: the next tick works from what is so.
func (p *Planner) carryOut(ctx context.Context, moves []steer.Move, now time.Time) error {
	for _, move := range moves {
		for _, a := range move.Actions {
			if p.act(ctx, a) != nil {
				break
			}
			if a.Kind == model.ActionPause {
				p.pauses.add(a.Job, now)
			}
		}
	}
	return ctx.Err()
}

func (p *Planner) act(ctx context.Context, a model.Action) error {
	w := p.writerOf(a.Job.Cluster)
	changes, err := w.Prepare(ctx, a)
	for _, change := range changes {
		if err = w.Apply(ctx, change); err != nil {
			break
		}
	}
	return err
}
