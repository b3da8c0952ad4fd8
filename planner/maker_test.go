package planner

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dayahead/model"
)

func TestWork(t *testing.T) {
	l := newLab("c").pool("slow", "a100-40gb", 4).pool("fast", "h100", 4).
		job("anywhere", limit(10*hour)).job("fast only", limit(10*hour), in("fast")).
		job("running", limit(3*hour), running(hour, "fast0")).job("overdue", running(2*hour, "fast1")).
		job("resumed", limit(10*hour), in("fast"), func(o *model.Observed) { o.Earlier = 11 * hour }).
		job("endless", unlimited).job("endless and running", unlimited, running(day, "fast2")).
		job("unset", func(o *model.Observed) { o.Limit, o.LimitKind = 0, model.LimitUnset }).job("zero", limit(0))
	s := snapshotAt(t, DefaultConfig(), nine.Add(3*minute+time.Millisecond), l)

	assert.Equal(t, nine, s.Now)
	for id, hours := range map[string]float64{
		"anywhere": 9, "fast only": 22, "running": 2 * 2.2, "overdue": 33.0 / 60 * 2.2, "resumed": 11,
		"endless": 24 * 2.2, "endless and running": 24 * 2.2, "unset": 24 * 2.2, "zero": 0,
	} {
		assert.InDelta(t, hours, s.job(id).Work.Hours(), 0.001, id)
	}
	for id, want := range map[string]time.Duration{"anywhere": 10 * hour, "running": 3 * hour, "endless": year, "unset": 0} {
		assert.EqualValues(t, want, s.job(id).Limit, id)
	}
	assert.Equal(t, []string{"slow", "fast"}, s.pools("anywhere"))
	assert.Equal(t, []string{"slow", "fast"}, s.pools("endless"))
	assert.Zero(t, *s.job("endless and running").Weight)
}

func TestRunningJobTakesUpItsShare(t *testing.T) {
	s := snapshotOf(t, DefaultConfig(), newLab("c").pool("n", "a100", 1).job("1", holding(0, model.Hold{Node: "n0", GPUs: 1, Share: 3.2})))
	assert.Equal(t, 1, s.job("1").GPUsPerNode)
	assert.Equal(t, 4, s.job("1").TakesIn("n"))
}

func TestWhatCannotBeModelledKeepsItsGPUs(t *testing.T) {
	l := newLab("c").pool("n", "a100", 6).pool("m", "h100", 1).
		job("uneven", holding(0, model.Hold{Node: "n0", GPUs: 8, Share: 8}, model.Hold{Node: "n1", GPUs: 3, Share: 3})).
		job("across", running(0, "n2", "m0")).
		job("het", running(0, "n3"), func(o *model.Observed) { o.LeftAlone = "it is heterogeneous" }).
		job("hung", running(day, "n4"), func(o *model.Observed) { o.Phase, o.Ended = model.PhaseStopping, nine.Add(-3*hour) })
	for i := range 10 {
		l.job(fmt.Sprint("cpu", i), limit(time.Duration(1+i/5)*hour), holding(0, model.Hold{Node: "n5", Share: 0.2}))
	}
	s := snapshotOf(t, DefaultConfig(), l)

	assert.Empty(t, s.Jobs)
	for id, reason := range map[string]string{"uneven": "unevenly", "across": "across pools", "het": "heterogeneous", "hung": "stopping", "cpu0": "no GPUs"} {
		assert.Contains(t, s.reason(id), reason)
	}
	for node, gpus := range map[string]int{"n0": 8, "n1": 3, "n2": 8, "m0": 8, "n3": 8, "n4": 8, "n5": 2} {
		assert.Equal(t, gpus, s.blocked(node, 29*minute), node)
	}
	assert.Equal(t, []int{0, 1, 0}, []int{s.blocked("n0", hour), s.blocked("n5", hour), s.blocked("n5", 2*hour)})
}

func TestWaitingJobsThatCannotStartAreListed(t *testing.T) {
	s := snapshotOf(t, DefaultConfig(), newLab("c").pool("n", "a100", 4).job("fine").job("fine").
		job("dependent", tags("rent"), func(o *model.Observed) { o.LeftAlone = "it waits for job 7" }).
		job("wide", gang(5)).job("tall", func(o *model.Observed) { o.GPUsPerNode = 9 }).
		job("tight", gang(3), func(o *model.Observed) { o.MaxRacks = 1 }).
		job("typed", func(o *model.Observed) { o.GPUTypes = []string{"h100"} }).
		job("lost", in("gone")).job("negative", gang(-1)).job("invalid", limit(-hour)).
		job("done", func(o *model.Observed) { o.Phase = model.PhaseEnded }))

	require.Len(t, s.Jobs, 1)
	for id, reason := range map[string]string{
		"fine": "two jobs with this id", "dependent": "waits for job 7", "wide": "fewer than the 5 nodes", "tall": "too few GPUs",
		"tight": "too many racks", "typed": "GPU type", "lost": `node set "gone"`, "negative": "asks for -1 nodes",
		"invalid": "cannot be modelled: job invalid: work is -1h",
	} {
		assert.Contains(t, s.reason(id), reason)
	}
	assert.Len(t, s.LeftAlone, 9)
}

func TestJobsWithoutNodes(t *testing.T) {
	s := snapshotOf(t, DefaultConfig(), newLab("").job("waits", gang(2), in("gpu")).
		job("runs", func(o *model.Observed) { o.Phase = model.PhaseRunning }))
	assert.Equal(t, 16, s.job("waits").GPUs())
	assert.EqualValues(t, hour, s.job("waits").Work)
	assert.Contains(t, s.reason("runs"), "nodes that were not read")
}

func TestAJobNeedNotFitAGuessedFleet(t *testing.T) {
	l := newLab("c").pool("n", "a100", 1).job("wide", gang(8))
	l.Guessed = true
	assert.Equal(t, 64, snapshotOf(t, DefaultConfig(), l).job("wide").GPUs())
}

func TestObservedBlocks(t *testing.T) {
	l := newLab("c").pool("n", "a100", 3)
	l.Blocks = []model.Block{
		{Nodes: []string{"n0", "cpu7"}, Reason: "down"},
		{Nodes: []string{"n1"}, From: nine.Add(hour + time.Millisecond), Until: nine.Add(2 * hour), Kills: true},
		{Nodes: []string{"n2"}, Until: nine.Add(minute)},
	}
	s := snapshotAt(t, DefaultConfig(), nine.Add(2*minute), l)
	assert.Equal(t, []int{8, 0, 8, 0}, []int{s.blocked("n0", 30*day), s.blocked("n1", 0), s.blocked("n1", hour), s.blocked("n2", 0)})
}

func TestRecurringBlocks(t *testing.T) {
	config := DefaultConfig()
	config.Blocks = []RecurringBlock{
		{Nodes: []string{"n[0-1]"}, Schedule: "TZ=Europe/Oslo 0 8 * * *", Duration: model.Duration(4 * hour), GPUs: 2},
		{Pool: "m"},
		{Nodes: []string{"typo*"}},
	}
	s := snapshotOf(t, config, newLab("c").pool("n", "a100", 12).pool("m", "a100", 1))
	for after, gpus := range map[time.Duration]int{0: 2, 2 * hour: 0, 21 * hour: 0, 22 * hour: 2, 46 * hour: 2} {
		assert.Equal(t, gpus, s.blocked("n1", after), after)
	}
	assert.Zero(t, s.blocked("n10", 0))
	assert.Equal(t, 8, s.blocked("m0", 9*day))
	assert.Contains(t, s.warnings, "blocks[2]")
}

func TestOneJobIsAsInTheSnapshot(t *testing.T) {
	l := newLab("c").pool("n", "h100", 2).job("1", waited(hour), priority(9), tags("deadline=6h,class=batch")).job("2", gang(3))
	m, err := NewMaker(DefaultConfig(), nine, l.State)
	require.NoError(t, err)
	s, _ := m.Snapshot()
	job, err := m.Job(nine, l.Jobs[0])
	require.NoError(t, err)
	assert.Equal(t, s.Jobs[0], job)
	later, err := m.Job(nine.Add(day), l.Jobs[0])
	require.NoError(t, err)
	assert.Greater(t, *later.Weight, *job.Weight)
	_, err = m.Job(nine, l.Jobs[1])
	assert.ErrorContains(t, err, "fits no node")
}

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "") }

func oddJob(t *rapid.T) option {
	count := func() int { return oneOf(t, 1, 1, 2, 8, 0, -1, math.MaxInt) }
	when := func() time.Time {
		return oneOf(t, time.Time{}, nine.Add(-day+1), nine.Add(hour+1), time.Unix(0, 0), time.Unix(1<<40, 0))
	}
	span := func() time.Duration { return oneOf(t, hour+1, 0, -hour, math.MaxInt64, math.MinInt64) }
	return func(o *model.Observed) {
		o.ID.Submitted, o.Started, o.Ended, o.Deadline, o.NotBefore = when(), when(), when(), when(), when()
		o.Nodes, o.GPUsPerNode, o.MaxRacks, o.Tier = count(), count(), count(), count()
		o.Limit, o.Earlier, o.LimitKind = span(), span(), oneOf(t, model.LimitSet, model.LimitUnlimited, "")
		o.Phase = oneOf(t, model.PhaseWaiting, model.PhaseRunning, model.PhaseStopping, "")
		o.NodeSet, o.Takes = oneOf(t, "", "n", "gone"), map[string]int{oneOf(t, "n", "gone"): count()}
		o.Tags = map[string]string{
			oneOf(t, "deadline", "min_runtime", "gpu_memory", "max_racks", "sites", "class", "rent", ""): oneOf(t, "", "1", "-1h", "2562047h", "NaN", "any", "min", "\xff"),
		}
		for range oneOf(t, 0, 1, 2) {
			o.Holds = append(o.Holds, model.Hold{Node: oneOf(t, "n0", "n1", "gone"), GPUs: count(), Share: oneOf(t, 0.5, 8, -1, math.NaN(), math.Inf(1))})
		}
	}
}

func TestOddJobsNeverSpoilASnapshot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := newLab("c").pool("n", "a100", 2).job("sound")
		for range 8 {
			l.job(oneOf(t, "", "1", "2", "3", "4", "5", "6", "7"), oddJob(t))
		}
		m, err := NewMaker(DefaultConfig(), nine, l.State)
		require.NoError(t, err)
		s, _ := m.Snapshot()
		require.NoError(t, s.Validate())
		assert.Equal(t, "sound", s.Jobs[0].ID)
		assert.Equal(t, len(l.Jobs), len(s.Jobs)+len(s.LeftAlone))
		assert.NotContains(t, fmt.Sprint(s.LeftAlone), "panic")
	})
}
