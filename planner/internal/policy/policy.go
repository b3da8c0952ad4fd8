// Package policy weighs the jobs against each other before the search: whose turn it is, who must not be passed,
// who is protected from a pause, and which starts are booked. [Apply] lists the steps.
package policy

import (
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/teams"
)

// Inputs is what the policy goes by, beside the jobs.
type Inputs struct {
	draft.Inputs
	Budgets *teams.Budgets
	// Previous is the last snapshot, whose bookings are kept where they still hold. It may be nil.
	Previous *model.Snapshot
}

// policy is one call of Apply.
type policy struct {
	Inputs
	// lastBooked has the jobs that had a booking of Dayahead's own in the previous snapshot, by id.
	lastBooked map[string]*model.Job
}

// candidate is a job that will be planned, with its place among the others.
type candidate struct {
	*draft.Draft
	policy *policy
	// pauseUnderWay says that the job was booked early, and that another job is writing its checkpoint on the booked nodes.
	pauseUnderWay bool
	// weightBeforeDelay is the job's weight without its size and its impatience. It is nil under budgets.
	weightBeforeDelay *float64
	// claim is what the job asks of its team's budget, and precedence is its place within the team. Both are set only under budgets.
	claim      budget.Claim
	precedence precedence
}

// Apply gives a snapshot its jobs: those of the drafts that are not left alone, in their order.
// The snapshot must have its sites, blocks and caps. Apply changes the snapshot and the drafts, and nothing else.
func Apply(s *model.Snapshot, drafts []*draft.Draft, in Inputs) (charges teams.Charges, warnings []string) {
	p := &policy{Inputs: in, lastBooked: bookedIn(in.Previous)}
	candidates := p.candidates(drafts)

	// 1. Price a pause, and let the plan see when each job's minimum runtime ends.
	p.setPausePolicy(&s.Policy, candidates)
	// 2. Weigh each job: under budgets by whose turn it is, once it is charged or free, and else by its cost of delay.
	if p.Budgets.On() {
		s.Policy.Classes = levelClasses(s.Policy.Classes, p.Config.DefaultClass)
		s.Teams, charges = p.setTurns(candidates, s.Caps)
	} else {
		setCostsOfDelay(&s.Policy.Churn, candidates)
	}
	// 3. Foresee the scheduler's own preemptions, and turn off the levers that could cause one.
	warnings = p.foreseePreemptions(*s, candidates)
	// 4. Keep the site's order: no pause for an outranked job, and tiers that the plan must not mix.
	protectFromLowerRanks(candidates, s.Blocks)
	p.setTiers(candidates)
	s.Jobs = jobsOf(candidates)
	// 5. Fix some starts and pauses before the search: for maintenance, headroom, starving gangs and packing.
	return charges, append(warnings, p.book(s, candidates)...)
}

// candidates returns a candidate for each draft that is not left alone.
func (p *policy) candidates(drafts []*draft.Draft) []*candidate {
	// stoppingOn has the nodes on which a paused job is still writing its checkpoint.
	stoppingOn := map[string]bool{}
	var candidates []*candidate
	for _, d := range drafts {
		if d.Stopping != nil {
			for _, hold := range d.Stopping.Observed.Holds {
				stoppingOn[d.Cluster.Prefix+hold.Node] = true
			}
		}
		if !d.IsLeftAlone() {
			candidates = append(candidates, &candidate{Draft: d, policy: p})
		}
	}
	for _, c := range candidates {
		if previous := c.lastBookedJob(); previous != nil && previous.Booked.Early {
			c.pauseUnderWay = slices.ContainsFunc(previous.Booked.Nodes, func(node string) bool { return stoppingOn[node] })
		}
	}
	return candidates
}

// setPausePolicy adds to the price of a pause a threshold: what the pause must gain beyond its real cost.
// It also widens Pause.Window, how far ahead a pause may be planned, to reach past each job's minimum runtime.
func (p *policy) setPausePolicy(into *model.Policy, candidates []*candidate) {
	if p.Budgets.On() {
		// Under budgets a running job weighs more than a waiting one, which already holds pauses back. So only a small
		// threshold is added: leastPauseGain GPU-hours, at the default class's price.
		into.Pause.Cost += leastPauseGain * p.Config.Policy.Classes[p.Config.DefaultClass].Value
	} else {
		into.Pause.CostPerGPU += p.Config.PauseThresholdPerGPU
		into.Pause.Cost += p.Config.PauseThreshold
	}
	for _, c := range candidates {
		if c.Job.MinRuntime > 0 {
			needed := min(c.Job.MinRuntime+into.Slot, into.Horizon-into.Slot)
			into.Pause.Window = max(into.Pause.Window, needed)
		}
	}
}

func jobsOf(candidates []*candidate) []model.Job {
	jobs := make([]model.Job, len(candidates))
	for i, c := range candidates {
		jobs[i] = c.Job
	}
	return jobs
}
