package explain

import (
	"cmp"
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/cycle"
)

// answer compares the plans without and with the changes.
func (e *edit) answer(base, changed *model.Snapshot, before, after *model.Plan, starts startChanges) (*Answer, error) {
	outcomesBefore, err := e.cycle.outcomes(base, before)
	if err != nil {
		return nil, err
	}
	changed, after = e.comparableTo(base, *changed, *after)
	outcomes, err := e.cycle.outcomes(changed, after)
	if err != nil {
		return nil, err
	}
	problem, err := model.NewProblem(*changed)
	if err != nil {
		return nil, err
	}
	priced := problem.Price(*after)
	a := &Answer{
		Cycle: e.cycle.ID, At: e.cycle.At, Before: *before.Terms, After: priced.Terms, CostChange: priced.Cost - before.Terms.Total(),
		Affected: []Effect{}, Warnings: e.warnings,
	}
	outcomeAfter := make(map[string]Outcome, len(outcomes))
	for i, outcome := range outcomes {
		outcomeAfter[changed.Jobs[i].ID] = outcome
	}
	if e.newJob != "" {
		a.Submitted = new(outcomeAfter[e.newJob])
		a.Start, a.Unknown = cycle.RangeOf(starts.newJob), starts.unknown
	}
	tolerance := time.Duration(base.Policy.Churn.Tolerance)
	for i := range outcomesBefore {
		job := &base.Jobs[i]
		delay := starts.delays[job.ID]
		if e.lost[job.ID] || starts.stuck[job.ID] || delay.Abs() > tolerance || differ(outcomesBefore[i], outcomeAfter[job.ID], tolerance) {
			a.Affected = append(a.Affected, Effect{
				ID: job.ID, Name: job.Name, User: job.User, Team: job.Team, Lost: e.lost[job.ID],
				Before: outcomesBefore[i], After: outcomeAfter[job.ID], Delay: model.Duration(delay), Stuck: starts.stuck[job.ID],
			})
		}
	}
	slices.SortStableFunc(a.Affected, func(x, y Effect) int {
		return cmp.Compare(math.Abs(y.After.Cost-y.Before.Cost), math.Abs(x.After.Cost-x.Before.Cost))
	})
	return a, nil
}

// comparableTo returns copies of the changed snapshot and its plan whose cost can be compared with the base's.
// The policy reacts to a change in three ways that would otherwise hide a loss, or show a false one:
//   - All weights shift a little, since they go by a job's place among the others. The copy has the base's.
//   - Under budgets, a deadline that can no longer be met is dropped. The copy has it again, so that it counts as missed.
//   - A job that now fits nowhere is left alone. The copy has it, as a job that never starts.
func (e *edit) comparableTo(base *model.Snapshot, s model.Snapshot, plan model.Plan) (*model.Snapshot, *model.Plan) {
	s.Jobs, plan.Jobs = slices.Clone(s.Jobs), slices.Clone(plan.Jobs)
	index := make(map[string]int, len(s.Jobs))
	for i := range s.Jobs {
		index[s.Jobs[i].ID] = i
	}
	reasons := map[string]string{}
	for _, thing := range s.LeftAlone {
		reasons[thing.ID] = thing.Reason
	}
	for i := range base.Jobs {
		old := &base.Jobs[i]
		if _, isPlanned := index[old.ID]; !isPlanned {
			index[old.ID] = len(s.Jobs)
			s.Jobs = append(s.Jobs, neverStarting(old))
			plan.Jobs = append(plan.Jobs, model.Entry{ID: old.ID, Reason: reasons[old.ID]})
		}
		job := &s.Jobs[index[old.ID]]
		job.Weight = old.Weight
		if assumed, isMoved := e.inputs.Assumed.Deadlines[old.ID]; isMoved {
			job.Deadline = assumed.UTC().Truncate(time.Second)
		} else if job.Deadline.IsZero() {
			job.Deadline = old.Deadline
		}
	}
	for i := range s.Jobs {
		s.Jobs[i].Tier = 0 // The copy is only priced, and checking tiers takes long.
	}
	return &s, &plan
}

// neverStarting returns a job as one that waits, and that may run at no site.
func neverStarting(job *model.Job) model.Job {
	return model.Job{
		ID: job.ID, Class: job.Class, Submitted: job.Submitted, Nodes: job.Nodes, GPUsPerNode: job.GPUsPerNode,
		Work: job.Work, Sites: []string{},
	}
}

// differ reports whether two outcomes differ in their pool, in lateness, in having a pause, or in their start by more than the tolerance.
func differ(a, b Outcome, tolerance time.Duration) bool {
	return a.Pool != b.Pool || a.Late != b.Late || a.Pause.IsZero() != b.Pause.IsZero() || a.Start.Sub(b.Start).Abs() > tolerance
}
