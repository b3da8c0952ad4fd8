package planner

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/steer"
)

// standing is a job's place in its scheduler's order. More is sooner.
type standing struct {
	tier     int
	priority int64
}

func standingOf(o *model.Observed) standing { return standing{o.Tier, o.Priority} }

func (a standing) compare(b standing) int {
	return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.priority, b.priority))
}

func standingsOf(jobs []model.Observed) []standing {
	standings := make([]standing, 0, len(jobs))
	for i := range jobs {
		if o := &jobs[i]; o.LeftAlone == "" && o.GPUsPerNode > 0 && (o.Phase == model.PhaseWaiting || o.Phase == model.PhaseRunning) {
			standings = append(standings, standingOf(o))
		}
	}
	slices.SortFunc(standings, standing.compare)
	return standings
}

// The first job of a queue weighs priorityLead times the last, and one that has aged ageLead times a new one.
const priorityLead, ageLead = 1.5, 1.25

// weight is at most 1, so that no work is valued above its class, and prices stay in the user's currency.
// Priority counts by rank, since its scale differs from cluster to cluster by nine orders of magnitude.
func (d *draft) weight() float64 {
	weight := 1.0
	if d.maker.pauses.ever(d.observed) {
		return weight // It has made way once: it gets its nodes back first, and is the last to make way again.
	}
	if all, own := d.cluster.standings, standingOf(d.observed); len(all) > 0 {
		below := sort.Search(len(all), func(i int) bool { return all[i].compare(own) >= 0 })
		notAbove := sort.Search(len(all), func(i int) bool { return all[i].compare(own) > 0 })
		weight = math.Pow(priorityLead, float64(below+notAbove)/float64(2*len(all))-1)
	}
	if ageing := d.maker.config.Ageing; ageing > 0 {
		weight *= math.Pow(ageLead, min(1, d.waited().Hours()/ageing.Hours())-1)
	}
	return math.Round(weight*1000) / 1000
}

// waited is how long the job could have run and did not. A running job keeps the wait that it had,
// or it would be the first to be paused for the job that it has just passed.
func (d *draft) waited() time.Duration {
	o := d.observed
	since, until := o.ID.Submitted, d.now
	if since.IsZero() {
		return 0
	}
	if o.Phase == model.PhaseRunning {
		until = d.started()
	}
	waited := until.Sub(since) - o.Earlier
	if o.NotBefore.After(since) {
		waited = min(waited, until.Sub(o.NotBefore))
	}
	return max(0, waited)
}

// mostOrderTiers bounds the tiers of a cluster that only keep its scheduler's order, since each tier slows the solver.
// They go to the head of the queue.
const mostOrderTiers = 100

// setTiers ranks each cluster's waiting jobs, with 0 as its lowest tier. The plan makes no job wait for one of a
// lower tier, so a new tier begins wherever steering must not or cannot take a job past the one ahead of it.
// One also begins behind an overdue job: weights alone would let short jobs pass a long one for ever.
func (m *Maker) setTiers(drafts []*draft) {
	queues := map[*cluster][]*draft{}
	for _, d := range drafts {
		if d.job.Running == nil {
			queues[d.cluster] = append(queues[d.cluster], d)
		}
	}
	for _, queue := range queues {
		returning := m.returning(queue)
		queue = inTurn(queue, returning)
		tier, orderTiers := 0, 0
		for i := 1; i < len(queue); i++ {
			ahead, d := queue[i-1], queue[i]
			switch {
			case ahead.observed.Tier != d.observed.Tier, len(m.given) == 0 && ahead.overdue(), returning[ahead] && !returning[d]:
				tier--
			case orderTiers < mostOrderTiers && d.staysBehind(ahead):
				tier--
				orderTiers++
			}
			d.job.Tier = tier
		}
		for _, d := range queue {
			d.job.Tier -= tier
		}
	}
}

func (d *draft) staysBehind(ahead *draft) bool {
	return steer.Outranks(ahead.observed, d.observed) || !d.mayPass()
}

// returning finds the paused jobs that must have their nodes back before any job without a deadline, since no reservation
// keeps them. A job that was paused for such a job waits until that one has started. Under budgets, turns decide instead.
func (m *Maker) returning(queue []*draft) map[*draft]bool {
	returning := map[*draft]bool{}
	for _, d := range queue {
		if _, paused := m.pauses.of(d.observed); !paused || len(m.given) > 0 || d.may(model.ActionReservation) || !d.mayPass() {
			continue
		}
		successor := m.pauses[keyOf(d.observed.ID)].successor
		returning[d] = !slices.ContainsFunc(queue, func(other *draft) bool { return other.job.ID == successor && other.job.Deadline.IsZero() })
	}
	return returning
}

// inTurn returns a queue in its scheduler's order, but with the jobs that have a deadline and then the returning ones moved
// up as far as steering can take them: to the head of their tier, or to just behind the last job that outranks them.
func inTurn(queue []*draft, returning map[*draft]bool) []*draft {
	slices.SortStableFunc(queue, func(a, b *draft) int {
		return cmp.Or(standingOf(b.observed).compare(standingOf(a.observed)), a.job.Submitted.Compare(b.job.Submitted))
	})
	lead := func(d *draft) int {
		switch {
		case !d.job.Deadline.IsZero() && d.mayPass():
			return 2
		case returning[d]:
			return 1
		}
		return 0
	}
	turns := make([]*draft, 0, len(queue))
	for _, d := range queue {
		place, own := len(turns), lead(d)
		for own > 0 && place > 0 && lead(turns[place-1]) < own && !steer.Outranks(turns[place-1].observed, d.observed) {
			place--
		}
		turns = slices.Insert(turns, place, d)
	}
	return turns
}

// protectFromLowerRanks keeps the plan from counting on a pause that steering would refuse. A running job is not
// paused if jobs with a deadline wait for its pool, and none of them could be handed its nodes: each lacks the levers,
// or is outranked, by the running job or by another that waits.
// A job whose nodes are drained or go down may still be.
func protectFromLowerRanks(drafts []*draft, blocks []model.Block) {
	waiting, leaving := map[string][]*draft{}, map[string]bool{}
	for _, d := range drafts {
		for _, pool := range d.home {
			if d.isEligible() {
				waiting[pool] = append(waiting[pool], d)
			}
		}
	}
	for _, b := range blocks {
		if b.Drain || b.Kills {
			maps.Copy(leaving, setOf(b.Nodes))
		}
	}
	// urgent has, by pool, the jobs with a deadline, and first those of them that steering can put before all that wait.
	urgent, first := map[string]bool{}, map[string][]*draft{}
	for pool, queue := range waiting {
		for _, d := range queue {
			if d.job.Deadline.IsZero() {
				continue
			}
			urgent[pool] = true
			if d.mayPass() && !slices.ContainsFunc(queue, func(other *draft) bool { return steer.Outranks(other.observed, d.observed) }) {
				first[pool] = append(first[pool], d)
			}
		}
	}
	for _, d := range drafts {
		run := d.job.Running
		if run == nil || !d.job.Checkpoint || !urgent[run.Pool] || slices.ContainsFunc(run.Nodes, func(node string) bool { return leaving[node] }) {
			continue
		}
		if !slices.ContainsFunc(first[run.Pool], func(next *draft) bool { return !steer.Outranks(d.observed, next.observed) }) {
			d.protect()
		}
	}
}

// overdue reports whether a job has used up its patience.
func (d *draft) overdue() bool { return d.maker.config.Patience > 0 && d.waited() >= d.patience() }

// patience is less for a larger gang. One that needs a quarter of the GPUs open to it has none: it starts only
// when the cluster drains for it, which each job that passes it puts off.
func (d *draft) patience() time.Duration {
	return scale(time.Duration(d.maker.config.Patience), max(0, 1-4*d.fleetShare()))
}

// fleetShare returns the share of the GPUs open to a gang that it needs, and zero for a job on one node.
func (d *draft) fleetShare() float64 {
	if d.job.Nodes == 1 || d.reach.gpus == 0 {
		return 0
	}
	return float64(d.job.GPUs()) / d.reach.gpus
}
