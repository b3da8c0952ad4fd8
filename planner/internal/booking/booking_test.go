package booking

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

const oneSlot = model.Duration(10 * time.Minute)

var now = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

// fleet has racks of four nodes, named from n0 on.
func fleet(racks int) (s model.Snapshot, nodes []string) {
	pool := model.Pool{Name: "p", GPUType: "A100", GPUsPerNode: 8}
	for n := range 4 * racks {
		nodes = append(nodes, fmt.Sprint("n", n))
	}
	for rack := range slices.Chunk(nodes, 4) {
		pool.Racks = append(pool.Racks, model.Rack{Name: "of-" + rack[0], Nodes: rack})
	}
	return model.Snapshot{
		Version: 1, Now: now, GPUTypes: map[string]model.GPUType{"A100": {MemoryGB: 80, Speed: 1}},
		Sites: []model.Site{{Name: "s", Copy: model.Copy{GBPerHour: 1}, Pools: []model.Pool{pool}}},
		Policy: model.Policy{
			Horizon: 60 * oneSlot, Slot: oneSlot, Classes: map[string]model.Class{"c": {Value: 1}},
			Pause: model.PausePolicy{Window: 6 * oneSlot, Checkpoint: oneSlot, Restart: oneSlot},
		},
	}, nodes
}

func known(s *model.Snapshot) (jobs []Job) {
	for range s.Jobs {
		jobs = append(jobs, Job{BookablePools: []string{"p"}, Pausable: true, Weight: 0.5})
	}
	return jobs
}

func randomSnapshot(r *rand.Rand) model.Snapshot {
	s, nodes := fleet(1 + r.IntN(4))
	span := func(slots int) model.Duration { return model.Duration(r.IntN(2*slots+1)) * oneSlot / 2 }
	s.Policy.Pause.Checkpoint, s.Policy.Pause.Restart = span(2), span(2)
	s.NodeSets, s.Caps = map[string][]string{"some": nodes[r.IntN(len(nodes)):]}, map[string]model.Cap{"quota": {GPUs: new(r.IntN(64))}}
	if r.IntN(3) == 0 {
		s.Budget.PausedGPUs = new(r.IntN(40))
	}
	for range r.IntN(4) {
		b := model.Block{Nodes: nodes[r.IntN(len(nodes)):][:1], From: now.Add(time.Duration(span(80) - 9*oneSlot)), Kills: r.IntN(3) == 0, Drain: r.IntN(3) == 0}
		if b.Until = b.From.Add(time.Duration(span(80))); !b.Kills && r.IntN(2) == 0 {
			b.GPUs = 1 + r.IntN(7)
		}
		s.Blocks = append(s.Blocks, b)
	}
	used := map[string]int{}
	for i := range r.IntN(40) {
		job := model.Job{
			ID: fmt.Sprint("j", i), Class: "c", Nodes: 1, GPUsPerNode: 1 + r.IntN(8), Work: span(100), MinRuntime: span(20) * model.Duration(r.IntN(2)),
			Checkpoint: r.IntN(5) > 0, Charge: []model.Charge{model.Charged, model.Free}[r.IntN(2)], MaxRacks: r.IntN(3),
			NodeSet: []string{"", "", "some"}[r.IntN(3)], Caps: [][]string{nil, nil, {"quota"}}[r.IntN(3)],
		}
		if r.IntN(3) == 0 {
			job.Nodes, job.GPUsPerNode = 1+r.IntN(len(nodes)), 4+4*r.IntN(2)
		}
		if r.IntN(4) > 0 {
			job.Limit = job.Work + span(40)
		}
		on := nodes[r.IntN(len(nodes)-job.Nodes+1):][:job.Nodes]
		if r.IntN(2) == 0 && !slices.ContainsFunc(on, func(n string) bool { return used[n]+job.GPUsPerNode > 8 }) {
			job.Running = &model.Running{Pool: "p", Nodes: on, Since: now.Add(-time.Duration(span(20)))}
			for _, n := range on {
				used[n] += job.GPUsPerNode
			}
		} else if job.Resuming = r.IntN(4) == 0; r.IntN(5) == 0 {
			job.NotBefore = now.Add(time.Duration(span(5)))
		}
		s.Jobs = append(s.Jobs, job)
	}
	return s
}

func TestWhateverIsBookedHoldsAndKeepsToTheLimits(t *testing.T) {
	made := map[string]int{}
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := randomSnapshot(r)
		if seed >= 3000 {
			addRandomResources(r, &s)
		}
		b, err := New(&s, known(&s))
		require.NoError(t, err, "seed %d", seed)
		var gangs []Gang
		var early []int
		for i := range s.Jobs {
			if s.Jobs[i].Nodes > 1 && r.IntN(2) == 0 {
				gangs = append(gangs, Gang{i, math.Inf(1)})
			} else if s.Jobs[i].Nodes > 1 {
				early = append(early, i)
			}
		}
		b.Maintenance()
		b.Headroom(HeadroomNeed{Limit: 2 * oneSlot, Nodes: map[string]int{"p": r.IntN(2)}, Kept: []string{"n0"}, RanShortJob: func(string) bool { return true }})
		b.Early(early, EarlyLimits{Within: s.Policy.Horizon, IdleGPUHours: b.Gangs(gangs, 500)})
		b.Fill(0)
		b.Pack(Prices{Node: 1})

		rules, err := model.NewProblem(s)
		require.NoError(t, err, "seed %d", seed)
		paused := 0
		for i := range s.Jobs {
			if own, settled := rules.Settled()[s.Jobs[i].ID]; settled {
				made[own.Entry.Reason[:6]]++
				if !own.Entry.Pause.IsZero() {
					paused += s.Jobs[i].GPUs()
				}
			}
		}
		if most := s.Budget.PausedGPUs; most != nil {
			require.LessOrEqual(t, paused, *most, "seed %d", seed)
		}
	}
	for _, kind := range []string{"its no", "it fil", "it mov", "it wou", "node n"} {
		assert.Greater(t, made[kind], 10, kind)
	}
}

func TestARackIsFreedForAGangThatIsBoundToOne(t *testing.T) {
	s, _ := fleet(2)
	for _, node := range []string{"n0", "n4", "n5"} {
		s.Jobs = append(s.Jobs, model.Job{
			ID: "on-" + node, Class: "c", Nodes: 1, GPUsPerNode: 8, Work: 200 * oneSlot, Checkpoint: true,
			Running: &model.Running{Pool: "p", Nodes: []string{node}, Since: now.Add(-time.Hour)},
		})
	}
	pack := func(s model.Snapshot) *model.Booking {
		s.Jobs = slices.Clone(s.Jobs)
		b, err := New(&s, known(&s))
		require.NoError(t, err)
		b.Pack(Prices{Node: 0.25, PausedGPU: 1})
		return s.Jobs[0].Booked
	}
	assert.Nil(t, pack(s))
	s.Jobs = append(s.Jobs, model.Job{ID: "gang", Class: "c", Nodes: 4, GPUsPerNode: 8, MaxRacks: 1, Work: oneSlot})
	require.NotNil(t, pack(s))
	assert.True(t, strings.HasSuffix(pack(s).Reason, "node n6, which frees rack of-n0"), pack(s).Reason)
}

// A gang of two nodes waits. A lighter job that can be paused has two, and the rest come free by a limit.
func TestAnEarlyBookingTakesOnlyWhatPaysAndWhatNoOtherJobNeedsMore(t *testing.T) {
	type outcome struct {
		start  int
		paused bool
	}
	type situation struct {
		gang, holder, other, rival *model.Job
		known                      []Job
		idle                       float64
	}
	book := func(change func(*situation)) outcome {
		s, nodes := fleet(4)
		on := func(nodes []string) *model.Running { return &model.Running{Pool: "p", Nodes: nodes, Since: now} }
		s.Jobs = []model.Job{
			{ID: "gang", Class: "c", Nodes: 2, GPUsPerNode: 8, Work: 48 * oneSlot},
			{ID: "holder", Class: "c", Nodes: 2, GPUsPerNode: 8, Work: 900 * oneSlot, Checkpoint: true, Running: on(nodes[14:])},
			{ID: "other", Class: "c", Nodes: 2, GPUsPerNode: 8, Work: 30 * oneSlot, Limit: 30 * oneSlot, Running: on(nodes[:2])},
			{ID: "rival", Class: "c", Nodes: 1, GPUsPerNode: 8, Work: 6 * oneSlot, Checkpoint: true},
		}
		c := situation{&s.Jobs[0], &s.Jobs[1], &s.Jobs[2], &s.Jobs[3], known(&s), 1000}
		c.known[1].Weight = 0.1
		change(&c)
		c.holder.Running.Nodes = nodes[len(nodes)-c.holder.Nodes:]
		if down := nodes[2 : len(nodes)-c.holder.Nodes]; len(down) > 0 {
			s.Blocks = []model.Block{{Nodes: down, From: now, Until: now.AddDate(1, 0, 0)}}
		}
		b, err := New(&s, c.known)
		require.NoError(t, err)
		b.Early([]int{0}, EarlyLimits{Within: 48 * oneSlot, IdleGPUHours: c.idle, LeastGain: 1.5})
		b.Fill(0)
		assert.Nil(t, c.rival.Booked, "nothing is put on the nodes meanwhile")
		o := outcome{start: -1, paused: c.holder.Booked != nil}
		if c.gang.Booked != nil {
			o.start = b.grid.AtOrAfter(c.gang.Booked.Start)
		}
		return o
	}
	byPause, byLimit, not := outcome{1, true}, outcome{30, false}, outcome{-1, false}
	in := func(slots int) time.Time { return now.Add(time.Duration(slots) * time.Duration(oneSlot)) }
	for name, c := range map[string]struct {
		want   outcome
		change func(*situation)
	}{
		"as it is":                         {byPause, func(*situation) {}},
		"the gang is short":                {byLimit, func(c *situation) { c.gang.Work = oneSlot }},
		"the holder is about to end":       {byLimit, func(c *situation) { c.holder.Work = 2 * oneSlot }},
		"or ends within its checkpoint":    {byLimit, func(c *situation) { c.holder.Work = oneSlot }},
		"the holder is far larger":         {byLimit, func(c *situation) { c.holder.Nodes = 14 }},
		"the holder weighs nearly as much": {byLimit, func(c *situation) { c.known[1].Weight = 0.48 }},
		"other nodes come free soon":       {outcome{2, false}, func(c *situation) { c.other.Work, c.other.Limit = 2*oneSlot, 2*oneSlot }},
		"one of them is idle meanwhile":    {byLimit, func(c *situation) { c.known[1].Weight, c.other.Nodes, c.other.Running.Nodes = 0.6, 1, []string{"n0"} }},
		"the start is not near":            {not, func(c *situation) { c.known[1].Weight, c.other.Limit = 0.6, 49*oneSlot }},
		"it may not start for a week":      {not, func(c *situation) { c.gang.NotBefore = in(1000) }},
		"a gang that starves went without": {not, func(c *situation) { c.idle = -1 }},
		"but this one is under way":        {byPause, func(c *situation) { c.idle, c.known[0].PauseUnderWay = -1, true }},
		"a higher tier waits":              {not, func(c *situation) { c.rival.Tier = 1 }},
		"a deadline cannot wait":           {not, func(c *situation) { c.rival.Deadline = in(54) }},
		"a deadline can wait":              {byPause, func(c *situation) { c.rival.Deadline = in(55) }},
	} {
		assert.Equal(t, c.want, book(c.change), name)
	}
}

func TestNoIdleHoursAreLeftOnceAGangWentWithout(t *testing.T) {
	left := func(mostIdle float64) float64 {
		s, _ := fleet(1)
		for _, id := range []string{"first", "second"} {
			s.Jobs = append(s.Jobs, model.Job{ID: id, Class: "c", Nodes: 2, GPUsPerNode: 8, Work: oneSlot, NotBefore: now.Add(time.Hour)})
		}
		b, err := New(&s, known(&s))
		require.NoError(t, err)
		return b.Gangs([]Gang{{0, 0}, {1, 0}}, mostIdle)
	}
	assert.InDelta(t, 8, left(40), 1e-9)
	assert.Negative(t, left(20))
}
