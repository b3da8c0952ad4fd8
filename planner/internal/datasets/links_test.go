package datasets

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/store"
)

func TestOwnCopiesIntoOneSiteShareItsLink(t *testing.T) {
	now := time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)
	link := model.Copy{GBPerHour: 100}
	f := &fleet.Fleet{Now: now, SnapshotWithoutJobs: model.Snapshot{Sites: []model.Site{{Name: "ams", Copy: link}, {Name: "fra", Copy: link}}}}
	small := store.Copy{Dataset: "small", Site: "ams", State: store.CopyRunning, Since: now.Add(-time.Hour)}
	large := store.Copy{Dataset: "large", Site: "ams", State: store.CopyRunning, Since: now.Add(-time.Hour)}
	retried := store.Copy{Dataset: "small", Site: "fra", State: store.CopyQueued, Since: now.Add(30 * time.Minute)}
	done := store.Copy{Dataset: "large", Site: "fra", State: store.CopyDone, Since: now.Add(-time.Hour)}
	where := Locations{Copies: []store.Copy{small, large, retried, done}, datasets: map[string]model.Dataset{"small": {GB: 150}, "large": {GB: 450}}}

	sites := where.SitesWithCopies(f)
	assert.Equal(t, []float64{100, 400}, sites[0].CopyingGB, "each has had half the link for an hour")
	assert.Equal(t, []float64{150}, sites[1].CopyingGB)
	assert.Equal(t, 2*time.Hour, where.TimeLeft(f, small))
	assert.Equal(t, 5*time.Hour, where.TimeLeft(f, large), "it has the link to itself after two hours")
	assert.Equal(t, 2*time.Hour, where.TimeLeft(f, retried), "its next attempt is half an hour away")
}
