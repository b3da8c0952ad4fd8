package teams

import (
	"fmt"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
)

// teamOf returns the team that a job is charged to. A job under a department's account is charged to the team that stands
// for the department's own jobs, not to the department as a whole.
func teamOf(s *model.Snapshot, job *model.Job) model.Team {
	if team, own := s.Teams[budget.OwnTeamName(job.Team)]; own {
		return team
	}
	return s.Teams[budget.Label(job.Team)]
}

// DescribeJob returns a sentence for the job's owner on whether the job is within its team's budget, and what follows from
// that. It returns "" if there are no budgets.
func DescribeJob(s *model.Snapshot, job *model.Job) string {
	if job.Charge == "" {
		return ""
	}
	name := budget.Label(job.Team)
	team := teamOf(s, job)
	use := fmt.Sprintf("team %s has been charged %.0f of its %.0f GPU-hours", name, team.Charged, team.Budget)
	// A job that waits for budget has its NotBefore at the horizon.
	horizon := s.Now.Add(time.Duration(s.Policy.Horizon))
	switch {
	case team.Budget == 0 && job.Charge == model.Free && job.Checkpoint:
		return "team " + name + " has no budget, so it runs free on idle GPUs, with no protection and no deadline"
	case job.Charge == model.Free && !job.Checkpoint && job.NotBefore.Equal(horizon):
		return use + "; this job is beyond the budget and cannot be paused, so it waits until there is budget for it or GPUs are idle"
	case job.Charge == model.Free && team.Charged >= team.Budget:
		return use + "; so this job runs free on idle GPUs, with no protection and no deadline"
	case job.Charge == model.Free:
		return use + ", and the rest is set aside for its jobs ahead of this one; " +
			"so it runs free on idle GPUs, with no protection and no deadline"
	case job.Running != nil && !job.Checkpoint:
		return use + "; this job is charged, since it cannot be paused"
	case job.Running != nil && job.MinRuntime > 0 && job.Running.Since.Add(time.Duration(job.MinRuntime)).After(s.Now):
		protectedUntil := job.Running.Since.Add(time.Duration(job.MinRuntime))
		return use + "; this job is within the budget, and is not paused before " + protectedUntil.UTC().Format("Jan 2 15:04 MST")
	case job.Running != nil:
		return use + "; this job is within the budget and past its minimum runtime, so it may make way for a team that has had less"
	}
	return use + "; this job is within the budget, and teams that have had less go first"
}
