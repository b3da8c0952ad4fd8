package sim

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

// gangBehindOne has a gang wait for a job that holds one of two nodes for up to two hours.
func gangBehindOne(t *testing.T) *lab {
	l := newLab(t, 2)
	l.job("first", 8, "0s", "2h", "2h")
	l.job("gang", 16, "1m", "1h", "1h")
	return l
}

func TestBackfillGoesByLimits(t *testing.T) {
	l := gangBehindOne(t)
	l.job("long limit", 8, "2m", "10m", "3h")
	l.job("short limit", 8, "3m", "10m", "1h")
	assert.Equal(t, after("2h"), l.until("5m").seen("gang").ExpectedStart)
	l.ran("short limit", "home 3m-13m done")
	l.ran("gang", "home 2h-3h done")
	l.ran("long limit", "home 3h-3h10m done")
}

func TestSchedulerSettings(t *testing.T) {
	for name, c := range map[string]struct {
		set         func(*Scheduler)
		limit, want string
	}{
		"no backfill":      {func(s *Scheduler) { s.Backfill = false }, "1h", "home 3h-3h10m done"},
		"shallow":          {func(s *Scheduler) { s.Depth = 1 }, "1h", "home 3h-3h10m done"},
		"seldom":           {func(s *Scheduler) { s.Interval = 10 * time.Minute }, "1h", "home 10m-20m done"},
		"nothing booked":   {func(s *Scheduler) { s.Booked = 0 }, "3h", "home 2m-12m done"},
		"short window":     {func(s *Scheduler) { s.Window = time.Hour }, "3h", "home 2m-12m done"},
		"small jobs first": {func(s *Scheduler) { s.SizeWeight = -1000 }, "3h", "home 2m-12m done"},
	} {
		t.Run(name, func(t *testing.T) {
			l := gangBehindOne(t)
			l.job("small", 8, "2m", "10m", c.limit)
			c.set(&l.Scheduler)
			l.ran("small", c.want)
		})
	}
}

func TestAgeOutweighsPriority(t *testing.T) {
	for weight, want := range map[int64]string{0: "home 3h-4h done", 1000: "home 2h-3h done"} {
		l := newLab(t, 1)
		l.Scheduler.AgeWeight, l.Scheduler.MaxAge = weight, 4*time.Hour
		l.job("first", 8, "0s", "2h", "2h")
		l.job("old", 8, "1m", "1h", "1h")
		l.job("favoured", 8, "110m", "1h", "1h").Priority = 100
		l.ran("old", want)
	}
}

func TestSmallJobsShareTheFullestNode(t *testing.T) {
	l := newLab(t, 2)
	l.job("a", 3, "0s", "1h", "1h")
	l.job("b", 4, "0s", "1h", "1h")
	l.job("whole", 8, "1m", "1h", "1h")
	l.ran("whole", "home 1m-1h1m done")
}

func TestScatteredGPUsHoldNoGang(t *testing.T) {
	l := newLab(t, 3)
	l.job("a", 5, "0s", "1h", "1h")
	l.job("b", 5, "0s", "2h", "2h")
	l.job("gang", 12, "1m", "1h", "1h")
	l.ran("gang", "home 1h-2h done")
}

func TestRacksBindOnlyAJobThatAsks(t *testing.T) {
	for racks, want := range map[int]string{0: "home 1m-1h1m done", 1: "home 2h-3h done"} {
		l := newLab(t, 16)
		l.job("a", 40, "0s", "2h", "2h").MaxRacks = 1
		l.job("b", 40, "0s", "2h", "2h").MaxRacks = 1
		l.job("gang", 32, "1m", "1h", "1h").MaxRacks = racks
		l.ran("gang", want)
	}
}

func TestInferenceIsFencedByLimit(t *testing.T) {
	l := newLab(t, 1)
	l.Inference = []model.Block{{Nodes: []string{"home-r00n0"}, From: after("2h"), Until: after("4h")}}
	l.job("long limit", 8, "0s", "10m", "3h")
	l.job("short limit", 8, "0s", "10m", "2h")
	l.ran("short limit", "home 0s-10m done")
	l.ran("long limit", "home 4h-4h10m done")
}

func TestARecordedOverrunIsLetPass(t *testing.T) {
	l := newLab(t, 1)
	l.job("over", 8, "0s", "1h5m", "1h")
	l.ran("over", "home 0s-1h5m done")
}

func TestASlowGPUTakesAJobPastItsLimit(t *testing.T) {
	l := newLab(t, 1)
	l.GPUTypes["A100"] = model.GPUType{MemoryGB: 80, Speed: 0.5}
	l.job("slow", 8, "0s", "50m", "1h")
	l.ran("slow", "home 0s-1h1m lost", "home 1h3m-2h43m done")
}

func TestAFailureLosesWorkBackToTheLastCheckpoint(t *testing.T) {
	for checkpoint, want := range map[bool]string{false: "home 47m-2h47m done", true: "home 47m-2h22m done"} {
		l := newLab(t, 2)
		l.job("job", 8, "0s", "2h", "4h").Checkpoint = checkpoint
		l.until("45m").fail(l.nodes["home-r00n0"])
		assert.Equal(t, []model.Block{{Nodes: []string{"home-r00n0"}, Reason: "down"}}, l.state().Blocks)
		l.ran("job", "home 0s-45m lost", want)
	}
}

func TestRentRule(t *testing.T) {
	for name, c := range map[string]struct {
		set  func(*Job)
		want string
	}{
		"after an hour":    {func(*Job) {}, "cloud 1h-2h10m done"},
		"for its deadline": {func(j *Job) { j.Deadline = after("90m") }, "cloud 20m-1h30m done"},
		"after its data":   {func(j *Job) { j.Data = "set" }, "cloud 1h30m-2h40m done"},
		"not opted in":     {func(j *Job) { j.Rent = false }, "home 5h-6h done"},
		"class may not":    {func(j *Job) { j.Class = "experiment" }, "home 5h-6h done"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, 1)
			l.options.RentRule = true
			l.job("first", 8, "0s", "5h", "5h")
			job := l.job("job", 8, "0s", "1h", "1h")
			job.Rent = true
			c.set(job)
			l.ran("job", c.want)
		})
	}
}

func TestSpotIsReclaimedAndTheJobStillEnds(t *testing.T) {
	l := newLab(t, 1)
	l.options.RentRule, l.Sites[2].Pools[0].Rent.Spot = true, true
	l.job("first", 8, "0s", "200h", "200h")
	job := l.job("job", 8, "0s", "20h", "30h")
	job.Rent, job.Checkpoint = true, true
	runs := l.runs("job")
	assert.Regexp(t, "^cloud .* lost$", runs[0])
	assert.Regexp(t, "^cloud .* done$", runs[len(runs)-1])
}

func TestAJobThatCanNeverRunIsNamedAndBlocksNobody(t *testing.T) {
	l := newLab(t, 1)
	l.job("huge", 64, "0s", "1h", "1h")
	l.job("small", 8, "0s", "1h", "1h")
	l.ran("small", "home 0s-1h done")
	assert.Contains(t, l.Log().Jobs[0].Objection, "64 GPUs")
	assert.Zero(t, l.Census().Left())
}
