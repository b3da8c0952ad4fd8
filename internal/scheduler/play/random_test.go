package play_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
)

// drawSite draws a Slurm with preemption or a Kueue with reclaim, and a queue for it.
func drawSite(t *rapid.T) *site {
	nodes := rapid.IntRange(1, 4).Draw(t, "nodes")
	s := newSite(nodes)
	if rapid.Bool().Draw(t, "kueue") {
		policy := rapid.SampledFrom([]string{"Never", "LowerPriority", "LowerOrNewerEqualPriority"})
		for _, name := range []string{"a", "b"} {
			s.queue(model.Quota{
				Name: name, StrictFIFO: rapid.Bool().Draw(t, "strict"), ByUsage: rapid.Bool().Draw(t, "by usage"),
				Within: policy.Draw(t, "within"), Reclaim: rapid.SampledFrom([]string{"Never", "LowerPriority", "Any"}).Draw(t, "reclaim"),
			}, 4*nodes)
		}
		s.Scheduling.LocalQueues = map[string]model.LocalQueue{"a": {Weight: 1}, "b": {Weight: 2}}
	} else {
		s.Scheduling = model.Scheduling{FairShareWeight: 3, Preemptees: []model.Preemptee{{Name: "b", By: []string{"a"}}}}
	}
	for i := range rapid.IntRange(1, 12).Draw(t, "jobs") {
		team := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "team")
		begin := nine.Add(time.Duration(rapid.IntRange(0, 3).Draw(t, "begin")) * hour)
		s.job(fmt.Sprint(i), rapid.SampledFrom([]int{1, 3, 8, 8 * nodes}).Draw(t, "gpus"), time.Duration(rapid.IntRange(1, 4).Draw(t, "limit"))*hour,
			of(team, team), qos(team), priority(rapid.Int64Range(0, 2).Draw(t, "priority")), func(o *model.Observed) { o.NotBefore = begin })
	}
	return s
}

func TestEveryJobStartsAndHasAReason(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSite(t)
		cluster, jobs := s.model()
		starts := s.starts()
		for i, wait := range cluster.Reasons(jobs) {
			require.NotEmpty(t, wait.Reason)
			require.GreaterOrEqual(t, starts[jobs[i].ID.ID], jobs[i].NotBefore.Sub(nine))
		}
	})
}

func TestWithoutPreemptionNoNodeIsOverfilled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSite(t)
		s.Scheduling.Preemptees = nil
		for i := range s.Scheduling.Quotas {
			s.Scheduling.Quotas[i].Within, s.Scheduling.Quotas[i].Reclaim = "", ""
		}
		cluster, jobs := s.model()
		future := play.Future{Until: play.Never, WithNodes: true}
		for range jobs {
			future.Work = append(future.Work, play.ToItsLimit)
		}
		fates, _ := cluster.Play(jobs, future)
		for _, fate := range fates {
			held := map[string]int{}
			for i, other := range fates {
				for _, node := range other.Nodes {
					if other.Start <= fate.Start && fate.Start < other.End {
						held[node] += jobs[i].GPUsPerNode
						require.LessOrEqual(t, held[node], 8)
					}
				}
			}
		}
	})
}

// Long jobs that borrow are admitted to the room that a job has made by preempting, and are preempted by it again.
func TestPreemptionsOnKueueDoNotGoRoundInACircle(t *testing.T) {
	for seed := range uint64(500) {
		s := newSite(8).queue(model.Quota{Name: "guaranteed", ByUsage: true, Within: "LowerPriority", Reclaim: "Any"}, 48)
		s.queue(model.Quota{Name: "reserved", Reclaim: "Any"}, 16).queue(model.Quota{Name: "guest", ByUsage: true, Within: "LowerPriority"}, 0)
		s.Scheduling.LocalQueues = map[string]model.LocalQueue{}
		dice := rand.New(rand.NewPCG(seed, 1))
		for i := range 25 {
			queue := []string{"guaranteed", "guaranteed", "guaranteed", "guest", "reserved"}[dice.IntN(5)]
			team := fmt.Sprint(queue, dice.IntN(6))
			s.Scheduling.LocalQueues[team] = model.LocalQueue{Weight: 1, Usage: dice.Float64()}
			limit := []time.Duration{10 * time.Second, 1000 * hour, 1000 * hour}[dice.IntN(3)]
			s.job(fmt.Sprint(i), 1<<dice.IntN(5), limit, of(queue, team), priority(dice.Int64N(3)))
		}
		cluster, jobs := s.model()
		future := play.Future{Until: play.Never, Work: slices.Repeat([]float64{play.ToItsLimit}, len(jobs))}
		_, cutShort := cluster.Play(jobs, future)
		require.False(t, cutShort, "seed %d", seed)
	}
}
