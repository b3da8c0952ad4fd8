package datasets

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/store"
	"dayahead/planner/internal/times"
)

// The copies into a site share its link. The copy command reports no progress, so this file estimates it.

// SitesWithCopies returns the fleet's sites, with Dayahead's unfinished copies added to those that the clusters report.
func (l *Locations) SitesWithCopies(f *fleet.Fleet) []model.Site {
	sites := slices.Clone(f.SnapshotWithoutJobs.Sites)
	for i := range sites {
		sites[i].CopyingGB = slices.Concat(sites[i].CopyingGB, l.copyingGB(f, &sites[i], "" /* except none */))
	}
	return sites
}

// TimeLeft returns how long one of Dayahead's unfinished copies is expected to go on. Its site must be in the fleet.
func (l *Locations) TimeLeft(f *fleet.Fleet, row store.Copy) time.Duration {
	site := *f.SiteNamed(row.Site)
	site.CopyingGB = slices.Concat(site.CopyingGB, l.copyingGB(f, &site, row.Dataset))
	untilAttempt := max(0, row.Since.Sub(f.Now))
	return untilAttempt + times.Scale(time.Hour, site.CopyHours(l.leftGB(f, &site, row)))
}

// copyingGB returns what is left of each of Dayahead's unfinished copies into a site, except that of one dataset.
func (l *Locations) copyingGB(f *fleet.Fleet, site *model.Site, except string) (left []float64) {
	for _, row := range l.Copies {
		isUnfinished := row.State == store.CopyRunning || row.State == store.CopyQueued
		if isUnfinished && row.Site == site.Name && row.Dataset != except {
			left = append(left, l.leftGB(f, site, row))
		}
	}
	return left
}

// leftGB estimates what is left of an unfinished copy. One that runs is taken to have had its present share of the
// link all along.
func (l *Locations) leftGB(f *fleet.Fleet, site *model.Site, row store.Copy) float64 {
	gb := l.datasets[row.Dataset].GB
	if row.State != store.CopyRunning {
		return gb
	}
	running := 0.0
	for _, other := range l.Copies {
		if other.State == store.CopyRunning && other.Site == row.Site {
			running++
		}
	}
	return max(0, gb-site.Copy.GBPerHour/running*max(0, f.Now.Sub(row.Since).Hours()))
}
