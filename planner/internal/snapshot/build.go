// Package snapshot makes the problem for the solver from the clusters' nodes and jobs, and from what earlier reads have
// shown. Start at [Build], which lists the steps.
package snapshot

import (
	"fmt"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/policy"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/teams"
	"dayahead/planner/internal/tracking"
)

// Result is a valid snapshot, with the by-products of building it.
type Result struct {
	Snapshot *model.Snapshot
	// Warnings are about tags, GPU types and the configuration.
	Warnings []string
	// Drafts are those of the snapshot's jobs, in the same order.
	Drafts []*draft.Draft
	// Maker makes drafts of further jobs from the same inputs.
	Maker   *draft.Maker
	Budgets *teams.Budgets
	// Charges say which jobs count against their teams' budgets. A caller that acts on the snapshot records them in the
	// books; a what-if does not.
	Charges teams.Charges
}

// Build makes a snapshot. It changes none of its inputs, so a cycle, a tick and a what-if can all use it.
// previous is the snapshot before, whose bookings are kept where they still hold. It may be nil.
func Build(in draft.Inputs, previous *model.Snapshot) *Result {
	f := in.Fleet
	maker := draft.NewMaker(in)
	s := f.SnapshotWithoutJobs
	s.Sites = in.Data.SitesWithCopies(f)
	s.NodeSets = map[string][]string{}
	s.LeftAlone = slices.Clone(f.LeftOut) // The clusters that could not be read or modelled.
	s.Budget = spendingLeft(&in.Config.Limits, in.Facts.Spent)

	// 1. Look at each job by itself.
	var drafts []*draft.Draft
	for _, c := range f.Clusters {
		drafts = append(drafts, maker.Drafts(c)...)
		for _, item := range c.LeftAlone {
			item.ID = c.Prefix + item.ID
			s.LeftAlone = append(s.LeftAlone, item)
		}
	}
	for _, d := range planned(drafts) {
		d.AddNodeSets(&s)
	}
	leaveInvalidAlone(s, planned(drafts))

	// 2. Add the scheduler's rules that join jobs: dependencies and caps.
	setDependencies(f, drafts)
	s.Caps = setCaps(f, drafts)

	// 3. Take away the GPUs and the other resources that the plan cannot use.
	held := heldGPUs{running: heldNodes{}, stopping: heldNodes{}}
	occupants := f.ObservedOccupants()
	for _, d := range drafts {
		// Stopping is the run of a paused job that is still writing its checkpoint.
		if d.Stopping != nil {
			held.add(f, d.Stopping)
			addOccupants(occupants, f, d.Stopping, nil)
		}
		if d.IsLeftAlone() {
			s.LeftAlone = append(s.LeftAlone, model.LeftAlone{Kind: "job", ID: d.Job.ID, Reason: d.LeftAlone.Error()})
			held.add(f, d)
			addOccupants(occupants, f, d, nil)
		} else if d.Job.Running != nil {
			addOccupants(occupants, f, d, d.Job.Running.Nodes)
		}
	}
	recurring, blockWarnings := f.RecurringBlocks()
	s.Blocks = slices.Concat(f.ObservedBlocks(), recurring, held.blocks(f))
	s.Occupants = occupants.List()

	// 4. Weigh the jobs against each other.
	budgets := teams.BudgetsOf(in.Config, f, in.Facts.Books)
	charges, policyWarnings := policy.Apply(&s, drafts, policy.Inputs{Inputs: in, Budgets: budgets, Previous: previous})

	warnings := slices.Concat(f.Warnings, budgets.Warnings, blockWarnings, policyWarnings, jobWarnings(drafts))
	return &Result{&s, warnings, planned(drafts), maker, budgets, charges}
}

// planned returns the drafts that are not left alone.
func planned(drafts []*draft.Draft) []*draft.Draft {
	return slices.DeleteFunc(slices.Clone(drafts), (*draft.Draft).IsLeftAlone)
}

// spendingLeft returns how much one plan may still rent and pause: each spending limit, less what was spent against it.
func spendingLeft(limits *settings.Limits, spent tracking.Spent) model.Budget {
	var left model.Budget
	if limits.RentPerDay != nil {
		left.Rent = new(max(0, *limits.RentPerDay-spent.Rent))
	}
	if limits.PausedGPUsPerHour != nil {
		left.PausedGPUs = new(max(0, *limits.PausedGPUsPerHour-spent.PausedGPUs))
	}
	return left
}

// leaveInvalidAlone marks as left alone each job that would make s invalid, so that one odd job does not stop all planning.
// It finds those jobs by bisection, which takes a single validation if all are valid.
func leaveInvalidAlone(s model.Snapshot, drafts []*draft.Draft) {
	s.Jobs = draft.Jobs(drafts)
	switch err := s.Validate(); {
	case err == nil || len(drafts) == 0:
	case len(drafts) == 1:
		drafts[0].LeftAlone = fmt.Errorf("it cannot be modelled: %w", err)
	default:
		leaveInvalidAlone(s, drafts[:len(drafts)/2])
		leaveInvalidAlone(s, drafts[len(drafts)/2:])
	}
}

// jobWarnings returns the drafts' warnings, with each text only once: "job 17 and 99 more: ...". All tasks of a job array
// have the same faults, and would otherwise flood the list.
func jobWarnings(drafts []*draft.Draft) []string {
	var texts []string
	jobs := map[string][]string{}
	for _, d := range drafts {
		for _, text := range d.Warnings {
			if jobs[text] == nil {
				texts = append(texts, text)
			}
			jobs[text] = append(jobs[text], d.Job.ID)
		}
	}
	for i, text := range texts {
		who := "job " + jobs[text][0]
		if more := len(jobs[text]) - 1; more > 0 {
			who += fmt.Sprintf(" and %d more", more)
		}
		texts[i] = who + ": " + text
	}
	return texts
}
