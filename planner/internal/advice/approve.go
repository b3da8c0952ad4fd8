package advice

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/steer"
)

// jobsByKey is a view by job.
type jobsByKey map[observed.Key]*steer.Job

func jobsIn(v steer.View) jobsByKey {
	s := make(jobsByKey, len(v.Jobs))
	for i := range v.Jobs {
		if j := &v.Jobs[i]; j.Observed.Phase != model.PhaseEnded {
			s[observed.KeyOf(j.Observed.ID)] = j
		}
	}
	return s
}

// queued reports whether a job waits, or is on its way back from a pause.
func (s jobsByKey) queued(id model.JobID) bool {
	j := s[observed.KeyOf(id)]
	return j != nil && (j.Observed.Phase == model.PhaseWaiting || j.Paused)
}

// overtaken says what has happened to the jobs of some advice that makes it void, if anything has.
func (s jobsByKey) overtaken(a *Advice, now time.Time) string {
	victims := a.victims()
	for _, id := range victims {
		switch j := s[observed.KeyOf(id)]; {
		case j == nil:
			return fmt.Sprintf("job %s, which was to be paused, has ended", id.ID)
		case j.Observed.Phase != model.PhaseRunning || j.Paused:
			return fmt.Sprintf("job %s, which was to be paused, has already stopped", id.ID)
		}
	}
	switch j := s[observed.KeyOf(a.For)]; {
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

// binds reports whether a decision still matters: an approval until its jobs have started, the
// rejection of a pause while the job that it was to serve waits, and any other while its job lasts.
func (s jobsByKey) binds(a *Advice) bool {
	switch {
	case a.State == Applied:
		return slices.ContainsFunc(a.Covers, func(c Cover) bool { return s.queued(c.Job) })
	case a.victims() != nil && !a.pausesItself():
		return s.queued(a.For)
	}
	return s[observed.KeyOf(a.For)] != nil
}

// AdmitApproved ends the advice that events have overtaken, and holds what was approved against a fresh plan.
func (k *Keeper) AdmitApproved(ctx context.Context, v steer.View, states []*model.State) (err error) {
	if len(k.live) == 0 {
		return nil
	}
	s := jobsIn(v)
	var approved []*Advice
	for i := range k.live {
		a := &k.live[i]
		if a.State == Approved && slices.ContainsFunc(a.victims(), func(id model.JobID) bool { return k.executor.WasPausedBy(id, a.ID) }) {
			err = errors.Join(err, k.markApplied(ctx, a)) // A crash came between the signal and this.
		}
		decided := a.State == Applied || a.State == Rejected
		read := slices.ContainsFunc(states, func(s *model.State) bool { return s.Cluster == a.For.Cluster })
		switch why := s.overtaken(a, v.Now); {
		case !read && !decided:
			err = errors.Join(err, k.end(ctx, a, Stale, "cluster "+a.For.Cluster+" cannot be read or steered"))
		case decided:
			if read && !s.binds(a) {
				err = errors.Join(err, k.end(ctx, a, a.State, a.Detail))
			}
		case why != "":
			err = errors.Join(err, k.end(ctx, a, Stale, why))
		case a.State == Approved && v.Fresh:
			approved = append(approved, a)
		}
	}
	if approved == nil {
		return err
	}
	proposals := k.proposals(v, s)
	for _, a := range approved {
		err = errors.Join(err, k.admit(ctx, a, proposals))
	}
	return err
}

// admit lets this step carry out approved advice, if the plan still asks for it. The advice stays
// approved meanwhile, so that after a crash it is weighed again on what is then so.
func (k *Keeper) admit(ctx context.Context, a *Advice, proposals []Advice) error {
	i := slices.IndexFunc(proposals, func(b Advice) bool { return observed.KeyOf(b.For) == observed.KeyOf(a.For) })
	switch {
	case i < 0:
		return k.end(ctx, a, Stale, "the plan no longer needs it")
	case !sameAdvice(a, &proposals[i]):
		return k.end(ctx, a, Stale, "the plan now asks for something else: "+proposals[i].Title)
	}
	k.cover(a)
	k.approvedNow[observed.KeyOf(a.For)] = a
	for _, victim := range a.victims() {
		k.covered[observed.LeverOf(victim, model.ActionPause)] = a
	}
	return nil
}

// CloseApproved says what came of the advice that this step was to carry out.
func (k *Keeper) CloseApproved(ctx context.Context, wanted, made []steer.Move, failed map[observed.Key]error, cutOff error) (err error) {
	for job, a := range k.approvedNow {
		delete(k.approvedNow, job)
		paused, isFor := false, func(m steer.Move) bool { return observed.KeyOf(m.For) == job }
		for _, victim := range a.victims() {
			delete(k.covered, observed.LeverOf(victim, model.ActionPause))
			paused = paused || k.executor.WasPausedBy(victim, a.ID)
		}
		switch {
		case failed[job] != nil && !paused:
			err = errors.Join(err, k.end(ctx, a, Failed, failed[job].Error()))
		case !slices.ContainsFunc(wanted, isFor):
			err = errors.Join(err, k.end(ctx, a, Stale, "it is needed only together with advice that is not approved"))
		case !slices.ContainsFunc(made, isFor):
			err = errors.Join(err, k.end(ctx, a, Failed, "the cycle's calls_per_cycle are spent"))
		case cutOff == nil || paused:
			// A job that was paused keeps its way back, even if a later part was refused.
			if failed[job] != nil {
				a.Detail = "in part: " + failed[job].Error()
			}
			err = errors.Join(err, k.markApplied(ctx, a))
		}
	}
	return err
}

func (k *Keeper) markApplied(ctx context.Context, a *Advice) error {
	a.State = Applied
	k.cover(a)
	_, err := k.store.ChangeAdvice(context.WithoutCancel(ctx), a.row(true), string(Approved))
	return err
}
