package policy

import (
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/teams"
)

// setTurns charges the jobs, and gives them their weights by whose turn it is. It returns the teams and the charges.
func (p *policy) setTurns(candidates []*candidate, caps map[string]model.Cap) (map[string]model.Team, teams.Charges) {
	tree := p.Budgets.Tree()
	terms, read := p.Budgets.Terms, max(1, p.Fleet.OwnGPUs())
	candidates = slices.Clone(candidates)
	for _, d := range candidates {
		d.claim = budget.Claim{
			Team: tree.Of(d.Observed.Account), GPUs: float64(d.Job.GPUs()), Hours: d.hoursOf(terms.Turn),
			Running: d.Job.Running != nil, Unpausable: !d.Job.Checkpoint || !d.MayPause() || !d.Observed.Deadline.IsZero(), Charge: d.settledCharge(),
		}
		d.precedence = d.precedenceIn(terms.Turn)
	}
	slices.SortStableFunc(candidates, teamOrder)
	p.dropIdleClaims(candidates, caps)
	claims := make([]*budget.Claim, len(candidates))
	for i, d := range candidates {
		claims[i] = &d.claim
	}
	budgets := p.Budgets.Books.Rank(tree, claims, terms)
	urgent, charges := map[*budget.Team]float64{}, teams.Charges{}
	for _, d := range candidates {
		d.Job.Charge = d.claim.Charge
		if d.Stopping == nil {
			charges[d.Cluster.StoredName(d.Observed.ID)] = d.claim.Charge
		}
		d.keepDeadlineTo(urgent, d.claim.Team.Share*terms.GPUs)
		d.weighTurn(read)
		if d.claim.Team.Share == 0 {
			d.Warn("its account %q has no budget, so it only runs free", d.Observed.Account)
		}
	}
	p.keepOutSquatters(candidates)
	rows, uses := make(map[string]model.Team, len(tree.All)), p.Budgets.Books.Uses(tree)
	cents := func(x float64) float64 { return math.Round(100*x) / 100 }
	for _, team := range tree.All {
		row := model.Team{Budget: cents(budgets[team]), Charged: cents(uses[team].Charged), Free: cents(uses[team].Free)}
		if team.Parent != nil {
			row.Parent = team.Parent.Name
		}
		rows[team.Name] = row
	}
	return rows, charges
}

// hoursOf returns how much of a turn the job would run for. One that cannot be paused takes longer turns.
func (d *candidate) hoursOf(turn time.Duration) float64 {
	if !d.Job.Checkpoint {
		turn = max(turn, time.Duration(d.policy.Config.Sharing.Window)/2)
	}
	return min(turn.Hours(), d.Job.Work.Hours()/d.Speed.Slowest)
}

// settledCharge returns a job's charge if that can no longer change. What is promised a start stays charged, and what cannot be paused is.
// Inside its minimum runtime a run stays what it was when it began.
func (d *candidate) settledCharge() model.Charge {
	job := &d.Job
	switch a := d.policy.Budgets.Books.Jobs[d.Cluster.StoredName(d.Observed.ID)]; {
	case job.Running == nil:
		if d.promised() != nil && d.before().Charge == model.Charged {
			return model.Charged
		}
	case !job.Checkpoint || !d.Observed.Deadline.IsZero():
		return model.Charged
	case a != nil && d.Now.Sub(d.Started()) < time.Duration(job.MinRuntime):
		return a.Charge
	}
	return ""
}

// keepDeadlineTo drops a deadline that is lost or beyond the budget, or beyond the team's share of the GPUs once
// another of its deadlines counts. urgent has the GPUs of those so far.
func (d *candidate) keepDeadlineTo(urgent map[*budget.Team]float64, share float64) {
	job, team := &d.Job, d.claim.Team
	if job.Deadline.IsZero() {
		return
	}
	if job.Charge == model.Charged && d.canBeOnTime() && (urgent[team] == 0 || urgent[team]+d.claim.GPUs <= share) {
		urgent[team] += d.claim.GPUs
		return
	}
	d.DropDeadline()
}

const (
	// Charged work weighs from 1 down to leastCharged, and free work from mostFree down to a tenth of that.
	// Between them lies the free work of a team that is below its share.
	leastCharged, mostOwed, mostFree = 0.4, 0.3, 0.1
	// A waiting job weighs less than it would running, so that a small lead does not swap two jobs.
	waitingShare = 0.8
	// leastTurnGain is what a pause must gain in any case, in GPU-hours of the highest weight.
	leastTurnGain = 1.5
)

// weighTurn lowers a job's weight with the GPUs that are ahead of it, by most of its range for a fleetful. Its class does not count.
func (d *candidate) weighTurn(ownGPUs float64) {
	job, classes := &d.Job, d.policy.Config.Policy.Classes
	if job.Weight != nil && *job.Weight == 0 {
		return // Nothing is known or can be done about it.
	}
	weight := math.Exp2(-2 * d.claim.Ahead / ownGPUs)
	switch {
	case d.claim.Owed:
		weight = mostOwed * (0.8 + 0.2*weight)
	case job.Charge == model.Free:
		weight = mostFree * (0.1 + 0.9*weight)
	case job.Running != nil && d.isLarge():
		weight = 1 // It would be booked again at once.
	default:
		weight = leastCharged + (1-leastCharged)*weight
	}
	if job.Running == nil {
		weight *= waitingShare
	}
	d.turnWeight = weight
	if own, usual := classes[job.Class].Value, classes[d.policy.Config.DefaultClass].Value; own > 0 && usual > 0 {
		weight *= usual / own
	}
	job.Weight = new(math.Round(weight*1e4) / 1e4)
}
