package planner

import (
	"context"
	"errors"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/steer"
)

// counsel is the advice that still matters to a step.
type counsel struct {
	live []Advice
	// covered has the levers that approved advice permits, and rejected those that a person refused.
	covered  map[lever]*Advice
	rejected map[lever]bool
	// approvedNow has, by the job that gains, the advice that this step carries out.
	approvedNow map[jobKey]*Advice
}

func (p *Planner) advises() bool {
	for i := range p.clusters {
		for _, kind := range Kinds() {
			if p.clusters[i].modeOf(kind) == Advisor {
				return true
			}
		}
	}
	return false
}

// loadCounsel need not ask again where there is no advice and can be none.
func (p *Planner) loadCounsel(ctx context.Context) error {
	if !p.advises() && p.counsel.covered != nil && len(p.counsel.live) == 0 {
		return nil
	}
	live, err := decodeAdvice(p.store.LiveAdvice(ctx))
	if err != nil {
		return err
	}
	c := counsel{live, map[lever]*Advice{}, map[lever]bool{}, map[jobKey]*Advice{}}
	for i := range live {
		if a := &live[i]; a.State == AdviceApplied {
			c.cover(a)
		} else if a.State == AdviceRejected {
			for _, at := range a.atStake() {
				c.rejected[at] = true
			}
		}
	}
	p.counsel = c
	return nil
}

func (c *counsel) cover(a *Advice) {
	for _, cover := range a.Covers {
		for _, kind := range cover.Kinds {
			c.covered[leverOf(cover.Job, kind)] = a
		}
	}
}

func (c *counsel) covering(at lever) *Advice { return c.covered[at] }

func (c *counsel) awaited() bool {
	return slices.ContainsFunc(c.live, func(a Advice) bool { return a.State == AdviceApproved })
}

// atStake returns the levers that a rejection bars: the pauses, or else all that the piece asked leave for.
func (a *Advice) atStake() (levers []lever) {
	for _, victim := range a.victims() {
		levers = append(levers, leverOf(victim, model.ActionPause))
	}
	if levers == nil && len(a.Covers) > 0 {
		for _, kind := range a.Covers[0].Kinds {
			levers = append(levers, leverOf(a.For, kind))
		}
	}
	return levers
}

func (a *Advice) victims() (jobs []model.JobID) {
	for i := range a.Actions {
		if a.Actions[i].Kind == model.ActionPause {
			jobs = append(jobs, a.Actions[i].Job)
		}
	}
	return jobs
}

// needsLeave reports whether a lever of a job is steered by advice, and no approval covers it.
func (p *Planner) needsLeave(j *steer.Job, kind model.ActionKind) bool {
	id := j.Observed.ID
	if p.clusterNamed(id.Cluster).modeOf(kind) != Advisor {
		return false
	}
	a := p.counsel.covering(leverOf(id, kind))
	if a == nil {
		return true
	}
	if kind != model.ActionPlacement && kind != model.ActionCopy || j.Entry.Pool == "" || slices.Contains(j.Home, j.Entry.Pool) {
		return false
	}
	return !slices.ContainsFunc(a.Covers, func(c Cover) bool { return keyOf(c.Job) == keyOf(id) && slices.Contains(c.Pools, j.Entry.Pool) })
}

// permitted bars what still needs a person's leave.
func (p *Planner) permitted(v steer.View) steer.View {
	if !p.advises() {
		return v
	}
	v.Jobs = slices.Clone(v.Jobs)
	kinds := Kinds()
	for i := range v.Jobs {
		j := &v.Jobs[i]
		j.Off = slices.Clip(j.Off)
		for _, kind := range kinds {
			if p.needsLeave(j, kind) {
				j.Off = append(j.Off, kind)
			}
		}
	}
	return v
}

// end takes advice out of the live ones, unless a person has decided on it meanwhile.
func (p *Planner) end(ctx context.Context, a *Advice, state AdviceState, detail string) error {
	next := *a
	next.State, next.Detail = state, detail
	_, err := p.store.ChangeAdvice(context.WithoutCancel(ctx), next.row(false), string(a.State))
	*a = next
	for at, covering := range p.counsel.covered {
		if covering == a {
			delete(p.counsel.covered, at)
		}
	}
	return err
}

// withdrawAll ends all offers and approvals. Rejections stand.
func (p *Planner) withdrawAll(ctx context.Context, why string) (err error) {
	for i := range p.counsel.live {
		switch a := &p.counsel.live[i]; a.State {
		case AdviceOpen, AdviceApproved:
			err = errors.Join(err, p.end(ctx, a, AdviceStale, why))
		case AdviceApplied:
			err = errors.Join(err, p.end(ctx, a, AdviceApplied, a.Detail))
		default:
		}
	}
	return err
}
