package planner

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
)

// ownGPUs counts those of the clusters that were read.
func (m *Maker) ownGPUs() (gpus float64) {
	for _, c := range m.clusters {
		gpus += c.describe(budget.Cluster{}).GPUs
	}
	return gpus
}

// sharedFleet returns the clusters that the budgets divide, by name. One that cannot be read counts as it last was.
func (m *Maker) sharedFleet() (clusters map[string]budget.Cluster, gpus float64) {
	clusters = map[string]budget.Cluster{}
	for _, c := range m.clusters {
		clusters[c.Cluster] = c.describe(budget.Cluster{})
	}
	for i := 0; m.books != nil && i < len(m.leftOut); i++ {
		clusters[m.leftOut[i].ID] = m.books.Clusters[m.leftOut[i].ID]
	}
	for _, c := range clusters {
		gpus += c.GPUs
	}
	return clusters, max(1, gpus)
}

func (m *Maker) terms() budget.Terms {
	_, gpus := m.sharedFleet()
	return budget.Terms{GPUs: gpus, Turn: m.config.Sharing.turn(), CarryOver: m.config.Sharing.CarryOver}
}

// givenShares returns the configured tree, or the clusters', with warnings about those that have none.
func (m *Maker) givenShares() (shares []model.Share, warnings []string) {
	if !m.config.Sharing.FromCluster {
		return m.config.Sharing.Budgets, nil
	}
	var trees [][]model.Share
	var gpus []float64
	clusters, _ := m.sharedFleet()
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		switch c, err := clusters[name], budget.Check(clusters[name].Shares); {
		case err != nil:
			warnings = append(warnings, fmt.Sprintf("cluster %s: its shares are not used: %v", name, err))
		case len(c.Shares) == 0:
			warnings = append(warnings, fmt.Sprintf("cluster %s reports no shares; list the teams under sharing.budgets", name))
		default:
			trees, gpus = append(trees, c.Shares), append(gpus, c.GPUs)
		}
	}
	return budget.Merge(trees, gpus), warnings
}

// tree has a team for each account that has jobs or has had GPUs.
func (m *Maker) tree() *budget.Tree {
	accounts := m.books.Accounts()
	for _, c := range m.clusters {
		for i := range c.Jobs {
			if o := &c.Jobs[i]; o.Phase != model.PhaseEnded && max(gpusOf(o), len(o.Holds)) > 0 {
				accounts = append(accounts, o.Account)
			}
		}
	}
	slices.Sort(accounts)
	return budget.NewTree(m.given, slices.Compact(accounts))
}

// setTurns charges the jobs, and gives them their weights by whose turn it is. It returns the teams, or nil without budgets.
func (m *Maker) setTurns(drafts []*draft, caps map[string]model.Cap) map[string]model.Team {
	if len(m.given) == 0 {
		return nil
	}
	tree := m.tree()
	terms, read := m.terms(), max(1, m.ownGPUs())
	drafts = slices.Clone(drafts)
	for _, d := range drafts {
		d.claim = budget.Claim{
			Team: tree.Of(d.observed.Account), GPUs: float64(d.job.GPUs()), Hours: d.hoursOf(terms.Turn),
			Running: d.job.Running != nil, Unpausable: !d.job.Checkpoint || !d.mayPause() || !d.observed.Deadline.IsZero(), Charge: d.settledCharge(),
		}
		d.precedence = d.precedenceIn(terms.Turn)
	}
	slices.SortStableFunc(drafts, teamOrder)
	m.dropIdleClaims(drafts, caps)
	claims := make([]*budget.Claim, len(drafts))
	for i, d := range drafts {
		claims[i] = &d.claim
	}
	budgets := m.books.Rank(tree, claims, terms)
	urgent := map[*budget.Team]float64{}
	for _, d := range drafts {
		d.job.Charge = d.claim.Charge
		if a := m.books.Jobs[d.cluster.storedName(d.observed.ID)]; a != nil && d.stopping == nil {
			a.Charge = d.claim.Charge
		}
		d.keepDeadlineTo(urgent, d.claim.Team.Share*terms.GPUs)
		d.weighTurn(read)
		if d.claim.Team.Share == 0 {
			d.warn("its account %q has no budget, so it only runs free", d.observed.Account)
		}
	}
	m.keepOutSquatters(drafts)
	teams, uses := make(map[string]model.Team, len(tree.All)), m.books.Uses(tree)
	cents := func(x float64) float64 { return math.Round(100*x) / 100 }
	for _, team := range tree.All {
		row := model.Team{Budget: cents(budgets[team]), Charged: cents(uses[team].Charged), Free: cents(uses[team].Free)}
		if team.Parent != nil {
			row.Parent = team.Parent.Name
		}
		teams[team.Name] = row
	}
	return teams
}

// hoursOf returns how much of a turn the job would run for. One that cannot be paused takes longer turns.
func (d *draft) hoursOf(turn time.Duration) float64 {
	if !d.job.Checkpoint {
		turn = max(turn, time.Duration(d.maker.config.Sharing.Window)/2)
	}
	return min(turn.Hours(), d.job.Work.Hours()/d.speed.slowest)
}

// settledCharge returns a job's charge if that can no longer change. What is promised a start stays charged, and what cannot be paused is.
// Inside its minimum runtime a run stays what it was when it began.
func (d *draft) settledCharge() model.Charge {
	job := &d.job
	switch a := d.maker.books.Jobs[d.cluster.storedName(d.observed.ID)]; {
	case job.Running == nil:
		if d.promised() != nil && d.before().Charge == model.Charged {
			return model.Charged
		}
	case !job.Checkpoint || !d.observed.Deadline.IsZero():
		return model.Charged
	case a != nil && d.now.Sub(d.started()) < time.Duration(job.MinRuntime):
		return a.Charge
	}
	return ""
}

// precedence is which of a team's jobs have the first call on its budget. Less is sooner.
type precedence int

const (
	pressed precedence = iota
	inItsTurn
	kept
	pastItsTurn
	queuing
)

func (d *draft) precedenceIn(turn time.Duration) precedence {
	switch running := d.job.Running != nil; {
	case d.maker.config.Sharing.isShort(d.observed) || d.canBeOnTime():
		return pressed
	case running && d.now.Sub(d.started()) < turn, running && d.isLarge():
		return inItsTurn
	case running:
		return pastItsTurn
	case d.starved() >= 1:
		return kept
	}
	return queuing
}

// canBeOnTime reports whether the job has a deadline that it can still meet.
func (d *draft) canBeOnTime() bool {
	return !d.maker.fleet.Now.Add(scale(time.Duration(d.job.Work), 1/d.speed.fastest)).After(d.job.Deadline)
}

// starved returns how much of its patience a waiting job has used since it came, or was last paused.
// The larger it is, the less patience it has.
func (d *draft) starved() float64 {
	if d.job.Running != nil || d.maker.config.Patience == 0 {
		return 0
	}
	waited := d.waited()
	if at, paused := d.maker.pauses.of(d.observed); paused {
		waited = min(waited, d.now.Sub(at))
	}
	return (waited.Seconds() + 1) / (d.patience().Seconds() + 1)
}

// isLarge reports whether a gang needs a quarter of the GPUs that are open to it.
func (d *draft) isLarge() bool { return d.fleetShare() >= 0.25 }

// teamOrder goes by precedence, then by the site's priority. Running jobs go by their start, the latest first.
func teamOrder(a, b *draft) int {
	waits := func(d *draft) int {
		if d.job.Running == nil {
			return 1
		}
		return 0
	}
	switch order := cmp.Or(cmp.Compare(a.precedence, b.precedence), waits(a)-waits(b)); {
	case order != 0:
		return order
	case a.job.Running != nil:
		return b.started().Compare(a.started())
	case a.precedence == pressed && !a.job.Deadline.Equal(b.job.Deadline):
		return a.job.Deadline.Compare(b.job.Deadline)
	case a.precedence == kept:
		return cmp.Compare(b.starved(), a.starved())
	}
	return cmp.Or(standingOf(b.observed).compare(standingOf(a.observed)), cmp.Compare(b.starved(), a.starved()))
}

// keepDeadlineTo drops a deadline that is lost or beyond the budget, or beyond the team's share of the GPUs once
// another of its deadlines counts. urgent has the GPUs of those so far.
func (d *draft) keepDeadlineTo(urgent map[*budget.Team]float64, share float64) {
	job, team := &d.job, d.claim.Team
	if job.Deadline.IsZero() {
		return
	}
	if job.Charge == model.Charged && d.canBeOnTime() && (urgent[team] == 0 || urgent[team]+d.claim.GPUs <= share) {
		urgent[team] += d.claim.GPUs
		return
	}
	job.Deadline, job.DeadlineMargin, job.Stake = time.Time{}, 0, 0
	d.setWork(d.speed)
	d.guardAgainstCancelling()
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
func (d *draft) weighTurn(fleet float64) {
	job, classes := &d.job, d.maker.config.Policy.Classes
	if job.Weight != nil && *job.Weight == 0 {
		return // Nothing is known or can be done about it.
	}
	weight := math.Exp2(-2 * d.claim.Ahead / fleet)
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
	if own, usual := classes[job.Class].Value, classes[d.maker.config.DefaultClass].Value; own > 0 && usual > 0 {
		weight *= usual / own
	}
	job.Weight = new(math.Round(weight*1e4) / 1e4)
}
