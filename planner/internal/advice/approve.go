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

// jobsByKey indexes the jobs of a view that have not ended.
type jobsByKey map[observed.Key]*steer.Job

func jobsIn(v steer.View) jobsByKey {
	jobs := make(jobsByKey, len(v.Jobs))
	for i := range v.Jobs {
		if j := &v.Jobs[i]; j.Observed.Phase != model.PhaseEnded {
			jobs[observed.KeyOf(j.Observed.ID)] = j
		}
	}
	return jobs
}

// isQueued reports whether a job waits, or is on its way back to the queue from a pause.
func (jobs jobsByKey) isQueued(id model.JobID) bool {
	j := jobs[observed.KeyOf(id)]
	return j != nil && (j.Observed.Phase == model.PhaseWaiting || j.Paused)
}

// whyStale says why a piece of advice can no longer be carried out, or returns "" if it still can.
func (jobs jobsByKey) whyStale(a *Advice, now time.Time) string {
	pausedJobs := a.pausedJobs()
	for _, id := range pausedJobs {
		switch j := jobs[observed.KeyOf(id)]; {
		case j == nil:
			return fmt.Sprintf("job %s, which was to be paused, has ended", id.ID)
		case j.Observed.Phase != model.PhaseRunning || j.Paused:
			return fmt.Sprintf("job %s, which was to be paused, has already stopped", id.ID)
		}
	}
	switch j := jobs[observed.KeyOf(a.For)]; {
	case j == nil:
		return fmt.Sprintf("job %s has ended or was cancelled", a.For.ID)
	case !jobs.isQueued(a.For) && !a.pausesItself():
		return fmt.Sprintf("job %s has started", a.For.ID)
	case j.Observed.LeftAlone != "":
		return fmt.Sprintf("job %s is left alone: %s", a.For.ID, j.Observed.LeftAlone)
	case !now.Before(a.Expires):
		return "it expired at " + a.Expires.UTC().Format(time.RFC3339)
	}
	return ""
}

// decisionStillApplies reports whether applied or rejected advice must still be remembered:
//
//   - An approval applies until all the jobs that it covers have started.
//   - The rejection of a pause for another job applies while that other job waits.
//   - Any other rejection applies until its job ends.
func (jobs jobsByKey) decisionStillApplies(a *Advice) bool {
	switch {
	case a.State == Applied:
		return slices.ContainsFunc(a.Covers, func(c Cover) bool { return jobs.isQueued(c.Job) })
	case a.pausedJobs() != nil && !a.pausesItself():
		return jobs.isQueued(a.For)
	}
	return jobs[observed.KeyOf(a.For)] != nil
}

// AdmitApproved comes before a step's writes. It closes the advice that is stale or no longer applies. If the plan was made
// from this step's read (v.Fresh), it also lets this step carry out the approved advice that the plan still asks for.
// states are those of the clusters that may be written to.
func (k *Keeper) AdmitApproved(ctx context.Context, v steer.View, states []*model.State) (err error) {
	if len(k.live) == 0 {
		return nil
	}
	jobs := jobsIn(v)
	var approved []*Advice
	for i := range k.live {
		a := &k.live[i]
		if a.State == Approved && slices.ContainsFunc(a.pausedJobs(), func(id model.JobID) bool { return k.executor.WasPausedBy(id, a.ID) }) {
			err = errors.Join(err, k.markApplied(ctx, a)) // A crash came after the pause, and before the advice was marked.
		}
		decided := a.State == Applied || a.State == Rejected
		isWritable := slices.ContainsFunc(states, func(s *model.State) bool { return s.Cluster == a.For.Cluster })
		staleReason := jobs.whyStale(a, v.Now)
		switch {
		case !isWritable && !decided:
			err = errors.Join(err, k.retire(ctx, a, Stale, "cluster "+a.For.Cluster+" cannot be read or steered"))
		case decided:
			if isWritable && !jobs.decisionStillApplies(a) {
				err = errors.Join(err, k.retire(ctx, a, a.State, a.Detail))
			}
		case staleReason != "":
			err = errors.Join(err, k.retire(ctx, a, Stale, staleReason))
		case a.State == Approved && v.Fresh:
			approved = append(approved, a)
		}
	}
	if approved == nil {
		return err
	}
	proposals := k.proposals(v, jobs)
	for _, a := range approved {
		err = errors.Join(err, k.admit(ctx, a, proposals))
	}
	return err
}

// admit lets this step carry out approved advice, if it matches a proposal: advice that the present plan would offer.
// The advice stays Approved in the store until CloseApproved, so that after a crash it is checked again.
func (k *Keeper) admit(ctx context.Context, a *Advice, proposals []Advice) error {
	i := slices.IndexFunc(proposals, func(b Advice) bool { return observed.KeyOf(b.For) == observed.KeyOf(a.For) })
	switch {
	case i < 0:
		return k.retire(ctx, a, Stale, "the plan no longer needs it")
	case !sameAdvice(a, &proposals[i]):
		return k.retire(ctx, a, Stale, "the plan now asks for something else: "+proposals[i].Title)
	}
	k.addApprovals(a)
	k.approvedNow[observed.KeyOf(a.For)] = a
	for _, pausedJob := range a.pausedJobs() {
		k.approvalOf[observed.LeverOf(pausedJob, model.ActionPause)] = a
	}
	return nil
}

// CloseApproved comes after a step's writes, and stores what came of the advice that AdmitApproved admitted.
// wanted are the moves that steering asked for, and made those that fitted into calls_per_cycle. failed and errRun are the results of the
// executor's Run. Advice whose writes were cut off before any pause stays Approved for the next step.
func (k *Keeper) CloseApproved(ctx context.Context, wanted, made []steer.Move, failed map[observed.Key]error, errRun error) (err error) {
	for job, a := range k.approvedNow {
		delete(k.approvedNow, job)
		paused := false
		isFor := func(m steer.Move) bool { return observed.KeyOf(m.For) == job }
		for _, pausedJob := range a.pausedJobs() {
			delete(k.approvalOf, observed.LeverOf(pausedJob, model.ActionPause))
			paused = paused || k.executor.WasPausedBy(pausedJob, a.ID)
		}
		switch {
		case failed[job] != nil && !paused:
			err = errors.Join(err, k.retire(ctx, a, Failed, failed[job].Error()))
		case !slices.ContainsFunc(wanted, isFor):
			err = errors.Join(err, k.retire(ctx, a, Stale, "it is needed only together with advice that is not approved"))
		case !slices.ContainsFunc(made, isFor):
			err = errors.Join(err, k.retire(ctx, a, Failed, "the cycle's calls_per_cycle are spent"))
		case errRun == nil || paused:
			// Once a job is paused, the approval must stand even if a later action was refused, so that the job can be started again.
			if failed[job] != nil {
				a.Detail = "in part: " + failed[job].Error()
			}
			err = errors.Join(err, k.markApplied(ctx, a))
		}
	}
	return err
}

// markApplied stores advice as Applied. It stays among the live advice, which later steps load, since its Covers go on permitting writes.
func (k *Keeper) markApplied(ctx context.Context, a *Advice) error {
	a.State = Applied
	k.addApprovals(a)
	_, err := k.store.ChangeAdvice(context.WithoutCancel(ctx), a.toRow(true /* live */), string(Approved))
	return err
}
