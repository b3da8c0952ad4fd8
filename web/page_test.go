package web

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
	"dayahead/shadow"
)

func TestThePageTellsEachJobsPlan(t *testing.T) {
	d := newDay()
	d.running("old", 6)
	d.starts("old", 4, 9, "a").Pause = hours(1)
	d.waiting("urgent", 2).Deadline = hours(3)
	d.starts("urgent", 2, 4, "a").Reason = "waits for GPUs"
	d.waiting("burst", 1)
	d.starts("burst", 0, 1, "c")
	d.waiting("huge", 1)
	d.Comparison = shadow.Comparison{Earlier: 1, Later: 1, Jobs: []shadow.Difference{
		{ID: "urgent", Timing: shadow.TimingEarlier, Start: hours(2), ExpectedStart: hours(6.5)},
		{ID: "huge", Timing: shadow.TimingLater, ExpectedStart: hours(20)},
	}}
	d.Snapshot.LeftAlone = []model.LeftAlone{{Kind: "job", ID: "7", Reason: "held"}, {Kind: "job", ID: "8", Reason: "held"}}
	status := Status{Cycle: d.priced(t), Next: hours(1.5)}

	text := read(t, status, "/?show=all")
	for _, want := range []string{
		"Planned Tue 3 Mar 2026, 09:00 UTC, 1 h ago · next at 10:30", "a gap of 10.0%", "Missed deadlines 100 Rent 16",
		"Own GPUs in use 8 of 16", "Deadlines missed 1 of 1", "1 earlier 1 later",
		"urgent batch 8 11:00 after 2 h 15:30 ← plan is 4 h 30 min earlier 13:00 late due 12:00 own a waits for GPUs",
		"huge batch 8 deferred not within 24 h Wed 05:00 → plan defers it",
		"pause at 10:00 in own", "cloud rented c", "held 2 job 7, job 8",
	} {
		assert.Contains(t, text, want)
	}
	assert.NotContains(t, text, "overdue")
	assert.Contains(t, read(t, status, "/?show=differs"), "1–2 of 2")
	assert.Contains(t, read(t, status, "/?q=8"), "held 1 job 8")
}

func TestThePictureCountsEachGPUOnce(t *testing.T) {
	d := newDay()
	d.running("paused", 9)
	d.starts("paused", 5, 13, "b").Pause = hours(1)
	d.Snapshot.Blocks = []model.Block{
		{Nodes: []string{"a"}, From: hours(-1), Until: hours(3.5)},
		{Nodes: []string{"a", "b"}, From: hours(3), Until: hours(5), GPUs: 2},
	}
	c := d.priced(t)

	own := usageOf(&c.Snapshot, rowsOf(c))["own"]
	assert.Equal(t, []int{8, 8, 0, 0, 0, 8}, own.byColour[0][:6], "it keeps its node while it checkpoints")
	assert.Equal(t, []int{0, 0, 8, 10, 4, 0}, own.blocked[:6])
	drawn := newOverview(c).Timeline
	assert.Equal(t, "M0 100H0.0V50.0H80.0V100.0H200.0V50.0H520.0V100.0H960V100Z", drawn.Own.Layers[0].Path)
	assert.Equal(t, []string{"cloud"}, drawn.Idle)
}

func TestSmallClassesShareAColour(t *testing.T) {
	var rows []row
	for i, class := range strings.Fields("a b c d e f g g") {
		rows = append(rows, row{Job: &model.Job{Class: class, Nodes: 1, GPUsPerNode: i + 1}})
	}
	assert.Equal(t, []swatch{{"c", 0}, {"d", 1}, {"e", 2}, {"f", 3}, {"g", 4}, {"other classes", 5}}, colourClasses(rows))
	assert.Equal(t, []int{5, 5, 4}, []int{rows[0].Colour, rows[1].Colour, rows[7].Colour})
}

func TestALongQueueComesInPages(t *testing.T) {
	d := newDay().crowd(11_000)
	d.running("Needle", 1)
	for i := range 2000 {
		d.Snapshot.LeftAlone = append(d.Snapshot.LeftAlone, model.LeftAlone{Kind: "job", ID: fmt.Sprint("dep", i), Reason: fmt.Sprint("after ", i)})
	}
	status := Status{Cycle: d.priced(t)}

	assert.Less(t, get(status, "/").Body.Len(), 50_000)
	for url, want := range map[string]string{
		"/": "see its own 1,950", "/?q=dep1999": "after 1999 1 job dep1999",
		"/?page=2": "26–50 of 11,000", "/?page=99999": "10,976–11,000 of 11,000", "/?page=-1&show=nonsense": "1–25 of 11,000",
		"/?q=job-0001+batch": "1–10 of 10", "/?q=needle": "Needle batch 8 running", "/?q=absent": "No planned job here matches",
	} {
		assert.Contains(t, read(t, status, url), want, url)
	}
}

func TestEachStateSaysWhatToDo(t *testing.T) {
	empty, partial := newDay().priced(t), newDay()
	partial.Snapshot.LeftAlone = []model.LeftAlone{{Kind: "cluster", ID: "ams", Reason: "timed out"}}
	partial.Snapshot.Sites = nil
	failure := errors.New("squeue failed")
	for want, status := range map[string]Status{
		"Making the first plan":                                     {},
		"The fleet and its jobs are invented":                       {Invented: true},
		"No plan could be made squeue failed Run dayahead doctor":   {Failure: failure},
		"The last cycle failed, so this plan is 1 h old":            {Cycle: empty, Failure: failure},
		"tries again at 11:00":                                      {Failure: failure, Next: hours(2)},
		"This plan is 1 h old, and a new one is overdue":            {Cycle: empty, Next: hours(0.5)},
		"No GPU job waits or runs":                                  {Cycle: empty},
		"There are no GPUs to plan":                                 {Cycle: partial.priced(t)},
		"ams could not be read, and is not in this plan timed out ": {Cycle: partial.priced(t)},
	} {
		assert.Contains(t, read(t, status, "/"), want)
	}
}
