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

const slot = model.Duration(10 * time.Minute)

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
			Horizon: 60 * slot, Slot: slot, Classes: map[string]model.Class{"c": {Value: 1}},
			Pause: model.PausePolicy{Window: 6 * slot, Checkpoint: slot, Restart: slot},
		},
	}, nodes
}

func known(s *model.Snapshot) (jobs []Job) {
	for range s.Jobs {
		jobs = append(jobs, Job{Pools: []string{"p"}, Pausable: true, Weight: 0.5})
	}
	return jobs
}

func randomSnapshot(r *rand.Rand) model.Snapshot {
	s, nodes := fleet(1 + r.IntN(4))
	span := func(slots int) model.Duration { return model.Duration(r.IntN(2*slots+1)) * slot / 2 }
	s.Policy.Pause.Checkpoint, s.Policy.Pause.Restart = span(2), span(2)
	s.NodeSets, s.Caps = map[string][]string{"some": nodes[r.IntN(len(nodes)):]}, map[string]model.Cap{"quota": {GPUs: new(r.IntN(64))}}
	if r.IntN(3) == 0 {
		s.Budget.PausedGPUs = new(r.IntN(40))
	}
	for range r.IntN(4) {
		b := model.Block{Nodes: nodes[r.IntN(len(nodes)):][:1], From: now.Add(time.Duration(span(80) - 9*slot)), Kills: r.IntN(3) == 0, Drain: r.IntN(3) == 0}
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
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := randomSnapshot(r)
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
		b.Headroom(Lane{Limit: 2 * slot, Nodes: map[string]int{"p": r.IntN(2)}, Kept: []string{"n0"}, Reachable: func(string) bool { return true }})
		b.Early(early, Allowance{Within: s.Policy.Horizon, Idle: b.Gangs(gangs, 500)})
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
			ID: "on-" + node, Class: "c", Nodes: 1, GPUsPerNode: 8, Work: 200 * slot, Checkpoint: true,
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
	s.Jobs = append(s.Jobs, model.Job{ID: "gang", Class: "c", Nodes: 4, GPUsPerNode: 8, MaxRacks: 1, Work: slot})
	require.NotNil(t, pack(s))
	assert.True(t, strings.HasSuffix(pack(s).Reason, "node n6, which frees rack of-n0"), pack(s).Reason)
}

// A gang of two nodes waits. One job has all of a cluster's nodes but two, whose jobs cannot be paused and end by their limits.
func TestAnEarlyBookingPausesOnlyWhatPays(t *testing.T) {
	type outcome struct {
		start  int
		paused bool
	}
	type situation struct {
		work, othersEnd, notBefore model.Duration
		holdersWeight, idle        float64
	}
	book := func(change func(*situation)) outcome {
		c := situation{work: 48 * slot, othersEnd: 30 * slot, holdersWeight: 0.1, idle: 1000}
		change(&c)
		s, nodes := fleet(4)
		on := func(nodes []string) *model.Running { return &model.Running{Pool: "p", Nodes: nodes, Since: now} }
		s.Jobs = []model.Job{
			{ID: "gang", Class: "c", Nodes: 2, GPUsPerNode: 8, Work: c.work, NotBefore: now.Add(time.Duration(c.notBefore))},
			{ID: "holder", Class: "c", Nodes: 14, GPUsPerNode: 8, Work: 900 * slot, Checkpoint: true, Running: on(nodes[2:])},
			{ID: "other", Class: "c", Nodes: 2, GPUsPerNode: 8, Work: c.othersEnd, Limit: c.othersEnd, Running: on(nodes[:2])},
		}
		jobs := known(&s)
		jobs[1].Weight = c.holdersWeight
		b, err := New(&s, jobs)
		require.NoError(t, err)
		b.Early([]int{0}, Allowance{Within: 48 * slot, Idle: c.idle, LeastGain: 1.5})
		o := outcome{start: -1, paused: s.Jobs[1].Booked != nil}
		if booked := s.Jobs[0].Booked; booked != nil {
			o.start = b.slotAt(booked.Start)
		}
		return o
	}
	assert.Equal(t, outcome{1, true}, book(func(*situation) {}))
	assert.Equal(t, outcome{30, false}, book(func(c *situation) { c.work = 2 * slot }), "the gang is too short")
	assert.Equal(t, outcome{3, false}, book(func(c *situation) { c.othersEnd = 3 * slot }), "other nodes come free soon")
	assert.Equal(t, outcome{30, false}, book(func(c *situation) { c.holdersWeight = 0.45 }), "the holder weighs nearly as much")
	assert.Equal(t, outcome{-1, false}, book(func(c *situation) { c.holdersWeight, c.othersEnd = 0.6, 49*slot }), "the start is not near")
	assert.Equal(t, outcome{-1, false}, book(func(c *situation) { c.notBefore = 1000 * slot }), "it may not start for a week")
	assert.Equal(t, outcome{-1, false}, book(func(c *situation) { c.idle = -1 }), "a gang that starves went without")
}

func TestNoIdleHoursAreLeftOnceAGangWentWithout(t *testing.T) {
	left := func(mostIdle float64) float64 {
		s, _ := fleet(1)
		for _, id := range []string{"first", "second"} {
			s.Jobs = append(s.Jobs, model.Job{ID: id, Class: "c", Nodes: 2, GPUsPerNode: 8, Work: slot, NotBefore: now.Add(time.Hour)})
		}
		b, err := New(&s, known(&s))
		require.NoError(t, err)
		return b.Gangs([]Gang{{0, 0}, {1, 0}}, mostIdle)
	}
	assert.InDelta(t, 8, left(40), 1e-9)
	assert.Negative(t, left(20))
}
