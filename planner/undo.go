package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/steer"
	"dayahead/planner/internal/store"
)

// Undone is what came of taking back one lever of one job.
type Undone struct {
	Job  model.JobID      `json:"job"`
	Kind model.ActionKind `json:"kind"`
	// Stays says why the lever was not taken back, if it was not.
	Stays string `json:"stays,omitzero"`
	// Failed says that it should have been, and is left to the dead-man switch or another Undo.
	Failed bool `json:"failed,omitzero"`
}

// Undo halts steering by this store, in any process, until Resume. It waits for a step under way,
// takes back all that is in force, and removes the dead-man switches. What a person has set stands.
func (p *Planner) Undo(ctx context.Context, who string, now time.Time) ([]Undone, error) {
	if strings.TrimSpace(who) == "" {
		return nil, errors.New("an undo needs the name of who asks for it")
	}
	if err := p.store.SetHalt(ctx, who, now, store.Request{Kind: requestFitting, Who: who}); err != nil {
		return nil, err
	}
	p.stepping.Lock()
	defer p.stepping.Unlock()
	p.given = now
	release, err := p.takeCharge(ctx, now)
	if err != nil {
		return nil, err
	}
	defer release()
	err = p.withdrawAll(ctx, "steering is halted by "+who)
	// A job is back in its place before it is free to start, and Slurm shows its priority only then.
	order := []model.ActionKind{model.ActionHeadroom, model.ActionReservation, model.ActionPlacement, model.ActionStartTime, model.ActionPriority}
	var undone []Undone
	for _, kind := range order {
		more, errKind := p.undoKind(ctx, kind, who, now)
		undone, err = append(undone, more...), errors.Join(err, errKind)
	}
	for i := range p.clusters {
		c := &p.clusters[i]
		touched := func(u Undone) bool { return u.Job.Cluster == c.Name }
		failed := func(u Undone) bool { return touched(u) && u.Failed }
		if err = errors.Join(err, p.doubts[c.Name]); p.doubts[c.Name] != nil || c.Guard == nil || slices.ContainsFunc(undone, failed) {
			continue
		}
		if slices.ContainsFunc(undone, touched) || !p.ledger.switches[c.Name].IsZero() {
			err = errors.Join(err, p.disarm(ctx, c))
		}
	}
	for _, w := range p.ledger.watched {
		undone = append(undone, Undone{Job: w.Job, Kind: w.Kind, Stays: "a write that was cut off may still land; if it does, run undo again"})
	}
	return undone, err
}

func (p *Planner) undoKind(ctx context.Context, kind model.ActionKind, who string, now time.Time) ([]Undone, error) {
	var undone []Undone
	var moves []steer.Move
	for _, at := range p.ledger.levers() {
		if at.kind != kind {
			continue
		}
		w := p.ledger.held[at][0]
		if c := p.clusterNamed(at.job.cluster); c == nil || c.Writer == nil {
			undone = append(undone, Undone{w.Job, kind, fmt.Sprintf("cluster %s is not in the configuration", at.job.cluster), true})
		} else {
			moves = append(moves, takeBack(w, "undo", now))
		}
	}
	failed, err := p.carryOut(ctx, moves, now, who)
	for _, move := range moves {
		u := Undone{Job: move.For, Kind: kind}
		switch refusal := failed[keyOf(move.For)]; {
		case p.ledger.held[leverOf(u.Job, kind)] == nil:
		case errors.Is(refusal, model.ErrGone):
			p.ledger.release(leverOf(u.Job, kind), "", "its job has ended")
		case errors.Is(refusal, model.ErrChanged):
			u.Stays = "a person has set it since"
		case refusal != nil || err != nil:
			u.Stays, u.Failed = cmp.Or(refusal, err).Error(), true
		default:
			u.Stays = "the job is running, and only a waiting job can be placed"
		}
		undone = append(undone, u)
	}
	return undone, errors.Join(err, p.ledger.save(ctx, p.store))
}

// disarm removes a switch although the ledger still has what stays, which no switch would take back either.
func (p *Planner) disarm(ctx context.Context, c *Cluster) error {
	defer p.remind()
	c.Guard.Recall(nil)
	if err := c.Guard.Arm(ctx, nil, time.Time{}); err != nil {
		return fmt.Errorf("cluster %s: %w", c.Name, err)
	}
	p.ledger.switches[c.Name] = time.Time{}
	return p.store.PutSwitch(ctx, c.Name, time.Time{})
}

// Resume ends the halt that Undo began. The next Step runs a cycle.
func (p *Planner) Resume(ctx context.Context, who string, now time.Time) error {
	return p.store.SetHalt(ctx, "", now, store.Request{Kind: requestCycle, Who: who})
}
