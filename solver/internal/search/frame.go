package search

import (
	"context"
	"fmt"
	"math"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/prices"
)

// toll is what the small running jobs on a node lose if a run takes it.
type toll struct {
	// losses are by node.
	losses [][]loss
}

// loss is due from a run that starts before until.
type loss struct {
	until int
	cost  float64
}

func (t *toll) at(node int32, start int) float64 {
	total := 0.0
	for _, l := range t.losses[node] {
		if start < l.until {
			total += l.cost
		}
	}
	return total
}

func (w *worker) large(j int) bool {
	job := &w.problem.Jobs[j]
	return job.Nodes >= tBig || job.HasDeadline && job.Nodes >= tDL
}

// frame places the large gangs alone.
func (w *worker) frame(ctx context.Context) {
	w.toll = &toll{losses: make([][]loss, len(w.problem.Nodes))}
	defer func() { w.toll = nil }()
	small := make([]bool, len(w.Runs))
	var order []ranked
	for _, j := range w.region.jobs {
		job, wishes := &w.problem.Jobs[j], &w.table.Wishes[j]
		if small[j] = !w.large(j); !small[j] {
			order = append(order, ranked{j, w.chance() - float64(job.Nodes)})
		} else if job.Held != nil {
			for _, node := range job.Held.Nodes {
				w.toll.losses[node] = append(w.toll.losses[node], loss{job.Held.Full, (wishes.Paused - wishes.Best.Priced) / float64(job.Nodes)})
			}
		}
		w.lift(j)
	}
	w.keep()
	w.region = w.region.split.divide(1, w.Assignment, w.table, small, w.random)[0]
	w.style = style{price: 1, float: true}
	sortRanked(order)
	for _, r := range order {
		w.insert(r.job, false)
	}
	w.keep()
	total := func() (sum, price float64) {
		for _, r := range order {
			sum += w.regret(r.job) + w.tolls(&w.Runs[r.job], w.Nodes(r.job))
			price += w.price(r.job, &w.Runs[r.job])
		}
		return
	}
	before, price := total()
	moves := tFrameN * len(order)
	for i := 0; i < moves && ctx.Err() == nil; i++ {
		w.moveLarge(tFrameT * price * math.Pow(0.01, float64(i)/float64(moves)))
	}
	if after, _ := total(); prices.Tune("V", 0) > 0 {
		fmt.Printf("  frame %d jobs: %.0f -> %.0f\n", len(order), before, after)
	}
}

func (w *worker) tolls(run *Run, nodes []int32) float64 {
	total := 0.0
	for _, node := range nodes {
		total += w.toll.at(node, run.Start)
	}
	return total
}

func (w *worker) moveLarge(temperature float64) {
	before := w.Cost
	w.style = style{price: 1, noise: 2 * tNoise * w.chance(), float: w.below(4) > 0}
	w.lifted = w.lifted[:0]
	j := w.seed()
	for range w.below(12) {
		if other := w.seed(); w.regret(other) > w.regret(j) {
			j = other
		}
	}
	if w.chance() >= tFKick {
		w.ruin(j)
	} else if !w.kick(j) {
		w.undo()
		return
	}
	w.recreate()
	delta := w.problem.Currency(w.Cost - before)
	for i := range w.saved {
		s := &w.saved[i]
		delta += w.price(s.job, &w.Runs[s.job]) + w.tolls(&w.Runs[s.job], w.Nodes(s.job))
		delta -= w.price(s.job, &s.run) + w.tolls(&s.run, w.savedNodes[s.from:s.until])
	}
	if delta <= 0 || delta < -temperature*math.Log(w.chance()) {
		w.keep()
	} else {
		w.undo()
	}
}

var _ = dense.None
