package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/steer"
)

// sighting is a view by job.
type sighting map[jobKey]*steer.Job

func sightingOf(v steer.View) sighting {
	s := make(sighting, len(v.Jobs))
	for i := range v.Jobs {
		if j := &v.Jobs[i]; j.Observed.Phase != model.PhaseEnded {
			s[keyOf(j.Observed.ID)] = j
		}
	}
	return s
}

// queued reports whether a job waits, or is on its way back from a pause.
func (s sighting) queued(id model.JobID) bool {
	j := s[keyOf(id)]
	return j != nil && (j.Observed.Phase == model.PhaseWaiting || j.Paused)
}

// overtaken says what has happened to the jobs of some advice that makes it void, if anything has.
func (s sighting) overtaken(a *Advice, now time.Time) string {
	victims := a.victims()
	for _, id := range victims {
		switch j := s[keyOf(id)]; {
		case j == nil:
			return fmt.Sprintf("job %s, which was to be paused, has ended", id.ID)
		case j.Observed.Phase != model.PhaseRunning || j.Paused:
			return fmt.Sprintf("job %s, which was to be paused, has already stopped", id.ID)
		}
	}
	switch j := s[keyOf(a.For)]; {
	case j == nil:
		return fmt.Sprintf("job %s has ended or was cancelled", a.For.ID)
	case !s.queued(a.For) && !a.pausesItself():
		return fmt.Sprintf("job %s has started", a.For.ID)
	case j.Observed.LeftAlone != "":
		return fmt.Sprintf("job %s is left alone: %s", a.For.ID, j.Observed.LeftAlone)
	case !now.Before(a.Expires):
		return "it expired at " + a.Expires.UTC().Format(time.RFC3339)
	}
	return ""
}

func (a *Advice) pausesItself() bool {
	return slices.ContainsFunc(a.victims(), func(id model.JobID) bool { return keyOf(id) == keyOf(a.For) })
}

// binds reports whether a decision still matters: an approval until its jobs have started, the
// rejection of a pause while the job that it was to serve waits, and any other while its job lasts.
func (s sighting) binds(a *Advice) bool {
	switch {
	case a.State == AdviceApplied:
		return slices.ContainsFunc(a.Covers, func(c Cover) bool { return s.queued(c.Job) })
	case a.victims() != nil && !a.pausesItself():
		return s.queued(a.For)
	}
	return s[keyOf(a.For)] != nil
}

// weighApprovals ends the advice that events have overtaken, and holds what was approved against a fresh plan.
func (p *Planner) weighApprovals(ctx context.Context, v steer.View, states []*model.State) (err error) {
	if len(p.counsel.live) == 0 {
		return nil
	}
	s := sightingOf(v)
	var approved []*Advice
	for i := range p.counsel.live {
		a := &p.counsel.live[i]
		if a.State == AdviceApproved && slices.ContainsFunc(a.victims(), func(id model.JobID) bool { return p.ledger.signalledFor(id, a.ID) }) {
			err = errors.Join(err, p.markApplied(ctx, a)) // A crash came between the signal and this.
		}
		decided := a.State == AdviceApplied || a.State == AdviceRejected
		read := slices.ContainsFunc(states, func(s *model.State) bool { return s.Cluster == a.For.Cluster })
		switch why := s.overtaken(a, v.Now); {
		case !read && !decided:
			err = errors.Join(err, p.end(ctx, a, AdviceStale, "cluster "+a.For.Cluster+" cannot be read or steered"))
		case decided:
			if read && !s.binds(a) {
				err = errors.Join(err, p.end(ctx, a, a.State, a.Detail))
			}
		case why != "":
			err = errors.Join(err, p.end(ctx, a, AdviceStale, why))
		case a.State == AdviceApproved && v.Fresh:
			approved = append(approved, a)
		}
	}
	if approved == nil {
		return err
	}
	proposals := p.proposals(v, s)
	for _, a := range approved {
		err = errors.Join(err, p.admit(ctx, a, proposals))
	}
	return err
}

// admit lets this step carry out approved advice, if the plan still asks for it. The advice stays
// approved meanwhile, so that after a crash it is weighed again on what is then so.
func (p *Planner) admit(ctx context.Context, a *Advice, proposals []Advice) error {
	i := slices.IndexFunc(proposals, func(b Advice) bool { return keyOf(b.For) == keyOf(a.For) })
	switch {
	case i < 0:
		return p.end(ctx, a, AdviceStale, "the plan no longer needs it")
	case !sameAdvice(a, &proposals[i]):
		return p.end(ctx, a, AdviceStale, "the plan now asks for something else: "+proposals[i].Title)
	}
	p.counsel.cover(a)
	p.counsel.approvedNow[keyOf(a.For)] = a
	for _, victim := range a.victims() {
		p.counsel.covered[leverOf(victim, model.ActionPause)] = a
	}
	return nil
}

// closeApprovals says what came of the advice that this step was to carry out.
func (p *Planner) closeApprovals(ctx context.Context, wanted, made []steer.Move, failed map[jobKey]error, cutOff error) (err error) {
	for job, a := range p.counsel.approvedNow {
		delete(p.counsel.approvedNow, job)
		paused, isFor := false, func(m steer.Move) bool { return keyOf(m.For) == job }
		for _, victim := range a.victims() {
			delete(p.counsel.covered, leverOf(victim, model.ActionPause))
			paused = paused || p.ledger.signalledFor(victim, a.ID)
		}
		switch {
		case failed[job] != nil && !paused:
			err = errors.Join(err, p.end(ctx, a, AdviceFailed, failed[job].Error()))
		case !slices.ContainsFunc(wanted, isFor):
			err = errors.Join(err, p.end(ctx, a, AdviceStale, "it is needed only together with advice that is not approved"))
		case !slices.ContainsFunc(made, isFor):
			err = errors.Join(err, p.end(ctx, a, AdviceFailed, "the cycle's calls_per_cycle are spent"))
		case cutOff == nil || paused:
			// A job that was paused keeps its way back, even if a later part was refused.
			if failed[job] != nil {
				a.Detail = "in part: " + failed[job].Error()
			}
			err = errors.Join(err, p.markApplied(ctx, a))
		}
	}
	return err
}

func (p *Planner) markApplied(ctx context.Context, a *Advice) error {
	a.State = AdviceApplied
	p.counsel.cover(a)
	_, err := p.store.ChangeAdvice(context.WithoutCancel(ctx), a.row(true), string(AdviceApproved))
	return err
}

// signalledFor reports whether a job was signalled by a piece of advice.
func (l *ledger) signalledFor(id model.JobID, advice int64) bool {
	signals := l.held[leverOf(id, model.ActionPause)]
	return signals != nil && signals[0].Advice == advice
}
