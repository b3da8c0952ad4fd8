package draft

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
)

// positionsOf returns the queue positions of the waiting and running GPU jobs that are not left alone, the lowest priority
// first.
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

// weight returns the factor on the job's prices, from its priority and its age. The factor for priority rises from
// 1/1.5 at the end of the queue to 1 at its head, by default (Config.SiteOrder). That for age rises from 1/1.25 to 1 over the
// configured ageing time (ageWeightRatio). So a new job in the middle of the queue gets 1.5^-0.5 × 1.25^-1 = 0.653.
//
// The result is at most 1, so that prices stay in the user's currency. Package policy adds the job's size and impatience. Priority
// counts by the job's place in the queue and not by its value, whose scale differs between clusters by up to nine orders of
// magnitude.
func (d *Draft) weight() float64 {
	weight := 1.0
	if d.maker.Facts.Pauses.WasEverPaused(d.Observed) {
		// A job that was paused once gets the full weight: it is the first to resume, and the last to be paused again.
		return weight
	}
	if all := d.maker.positions[d.Cluster]; len(all) > 0 {
		own := observed.PositionOf(d.Observed)
		below := sort.Search(len(all), func(i int) bool { return all[i].Compare(own) >= 0 })
		notAbove := sort.Search(len(all), func(i int) bool { return all[i].Compare(own) > 0 })
		// Jobs with the same position all count as being in the middle of their group.
		weight = math.Pow(cmp.Or(d.maker.Config.SiteOrder, settings.DefaultSiteOrder), float64(below+notAbove)/float64(2*len(all))-1)
	}
	if ageing := d.maker.Config.Ageing; ageing > 0 {
		weight *= math.Pow(ageWeightRatio, min(1, d.Waited().Hours()/ageing.Hours())-1)
	}
	return max(1, math.Round(weight*1000)) / 1000
}

// Waited returns how long the job could have run and did not. A running job keeps the wait that it had at its start.
// Otherwise it would lose weight by starting, and be the first to be paused for the job that it has just passed.
func (d *Draft) Waited() time.Duration {
	o := d.Observed
	since := o.ID.Submitted
	until := d.Now
	if since.IsZero() {
		return 0
	}
	if o.Phase == model.PhaseRunning {
		until = d.Started()
	}
	waited := until.Sub(since) - o.Earlier // Earlier is the work of its earlier runs, during which it did not wait.
	if o.NotBefore.After(since) {
		waited = min(waited, until.Sub(o.NotBefore))
	}
	return max(0, waited)
}
