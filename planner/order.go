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

// weight is from 0.5 to 4: a factor from 0.5 to 2 for priority, times one from 1 to 2 for age.
// Priority counts by rank, since its scale differs from cluster to cluster by nine orders of magnitude.
func (d *draft) weight() float64 {
	weight := 1.0
	if all, own := d.cluster.standings, standingOf(d.observed); len(all) > 0 {
		below := sort.Search(len(all), func(i int) bool { return all[i].compare(own) >= 0 })
		notAbove := sort.Search(len(all), func(i int) bool { return all[i].compare(own) > 0 })
		weight = math.Pow(4, float64(below+notAbove)/float64(2*len(all))-0.5)
	}
	if ageing := d.maker.config.Ageing; ageing > 0 {
		weight *= 1 + min(1, d.waited().Hours()/ageing.Hours())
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
	patience := time.Duration(m.config.Patience)
	for _, queue := range queues {
		slices.SortStableFunc(queue, queueOrder)
		for i := len(queue) - 2; i >= 0; i-- {
			d, behind := queue[i], queue[i+1]
			d.job.Tier = behind.job.Tier
			if d.observed.Tier != behind.observed.Tier || patience > 0 && d.waited() > patience {
				d.job.Tier++
			}
		}
	}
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
