package planner

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"dayahead/model"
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

// setTiers ranks each cluster's waiting jobs, with 0 as its lowest tier. Weights alone would let a
// short job pass a long one for ever.
func (m *Maker) setTiers(drafts []*draft) {
	queues := map[*cluster][]*draft{}
	for _, d := range drafts {
		if d.job.Running == nil {
			queues[d.cluster] = append(queues[d.cluster], d)
		}
	}
	for _, queue := range queues {
		slices.SortStableFunc(queue, queueOrder)
		for i := len(queue) - 2; i >= 0; i-- {
			d, behind := queue[i], queue[i+1]
			d.job.Tier = behind.job.Tier
			if d.observed.Tier != behind.observed.Tier || len(m.given) == 0 && d.overdue() {
				d.job.Tier++
			}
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

// queueOrder puts first the job that should start first.
func queueOrder(a, b *draft) int {
	if a.observed.Tier != b.observed.Tier {
		return cmp.Compare(b.observed.Tier, a.observed.Tier)
	}
	if relaxed := a.job.Deadline.IsZero(); relaxed != b.job.Deadline.IsZero() {
		if relaxed {
			return 1
		}
		return -1
	}
	return cmp.Or(cmp.Compare(b.observed.Priority, a.observed.Priority), a.job.Submitted.Compare(b.job.Submitted))
}
