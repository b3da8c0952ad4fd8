package draft

import (
	"math"
	"slices"
	"sort"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
)

func positionsOf(jobs []model.Observed) []observed.Position {
	positions := make([]observed.Position, 0, len(jobs))
	for i := range jobs {
		if o := &jobs[i]; o.LeftAlone == "" && o.GPUsPerNode > 0 && (o.Phase == model.PhaseWaiting || o.Phase == model.PhaseRunning) {
			positions = append(positions, observed.PositionOf(o))
		}
	}
	slices.SortFunc(positions, observed.Position.Compare)
	return positions
}

// The first job of a queue weighs priorityLead times the last, and one that has aged ageLead times a new one.
const priorityLead, ageLead = 1.5, 1.25

// weight is at most 1, so that no work is valued above its class, and prices stay in the user's currency.
// Priority counts by rank, since its scale differs from cluster to cluster by nine orders of magnitude.
func (d *Draft) weight() float64 {
	weight := 1.0
	if d.maker.Facts.Pauses.Ever(d.Observed) {
		return weight // It has made way once: it gets its nodes back first, and is the last to make way again.
	}
	if all, own := d.maker.positions[d.Cluster], observed.PositionOf(d.Observed); len(all) > 0 {
		below := sort.Search(len(all), func(i int) bool { return all[i].Compare(own) >= 0 })
		notAbove := sort.Search(len(all), func(i int) bool { return all[i].Compare(own) > 0 })
		weight = math.Pow(priorityLead, float64(below+notAbove)/float64(2*len(all))-1)
	}
	if ageing := d.maker.Config.Ageing; ageing > 0 {
		weight *= math.Pow(ageLead, min(1, d.Waited().Hours()/ageing.Hours())-1)
	}
	return math.Round(weight*1000) / 1000
}

// Waited is how long the job could have run and did not. A running job keeps the wait that it had,
// or it would be the first to be paused for the job that it has just passed.
func (d *Draft) Waited() time.Duration {
	o := d.Observed
	since, until := o.ID.Submitted, d.Now
	if since.IsZero() {
		return 0
	}
	if o.Phase == model.PhaseRunning {
		until = d.Started()
	}
	waited := until.Sub(since) - o.Earlier
	if o.NotBefore.After(since) {
		waited = min(waited, until.Sub(o.NotBefore))
	}
	return max(0, waited)
}
