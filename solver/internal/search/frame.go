package search

import (
	"context"
	"math"
)

// tolls are, by node, what its small running jobs lose if a large gang takes it.
type tolls [][]toll

// toll is due from a run that starts before until.
type toll struct {
	until int
	cost  float64
}

func (t tolls) at(node int32, start int) float64 {
	total := 0.0
	for _, l := range t[node] {
		if start < l.until {
			total += l.cost
		}
	}
	return total
}

func (t tolls) of(run *Run, nodes []int32) float64 {
	total := 0.0
	for _, node := range nodes {
		total += t.at(node, run.Start)
	}
	return total
}

// large reports whether a job is one of those that small moves seldom shift.
func (w *worker) large(j int) bool {
	job := &w.problem.Jobs[j]
	return job.Nodes >= 8 || job.HasDeadline && job.Nodes >= 4
}

// frame clears the board and places the large gangs alone, with effort moves for each. The small jobs
// are there only as prices and tolls, so clearing racks does not cost first and pay later.
func (w *worker) frame(ctx context.Context, effort int) {
	w.takeWhole(nil)
	w.tolls = make(tolls, len(w.problem.Nodes))
	defer func() { w.tolls = nil }()
	small := make([]bool, len(w.Runs))
	var order []ranked
	for _, j := range w.region.jobs {
		job, wishes := &w.problem.Jobs[j], &w.table.Wishes[j]
		if small[j] = !w.large(j); !small[j] {
			order = append(order, ranked{j, w.chance() - float64(job.Nodes)})
		} else if job.Held != nil {
			for _, node := range job.Held.Nodes {
				w.tolls[node] = append(w.tolls[node], toll{job.Held.Full, (wishes.Paused - wishes.Best.Priced) / float64(job.Nodes)})
			}
		}
		w.lift(j)
	}
	w.takeWhole(small)
	w.style.float = true
	sortRanked(order)
	w.inChainOrder(order)
	price := 0.0
	for _, r := range order {
		w.insert(r.job, false)
		price += w.price(r.job, &w.Runs[r.job])
	}
	w.keep()
	// A move looks at whole pools, so a very large fleet gets fewer.
	hot, moves := 1e-3*price, effort*min(len(order), 1_500_000/(1+len(w.problem.Nodes)))
	for i := 0; i < moves && ctx.Err() == nil; i++ {
		w.moveLarge(hot * math.Pow(0.01, float64(i)/float64(moves)))
	}
}

// moveLarge is a move among the large gangs, judged by priced cost and tolls.
func (w *worker) moveLarge(temperature float64) {
	const kickShare, rivals = 0.6, 32
	before := w.Cost
	w.style = style{price: 1, noise: mostNoise * w.chance(), float: w.below(4) > 0}
	if !w.change(w.seed(rivals), kickShare) {
		return
	}
	delta := w.problem.Currency(w.Cost - before)
	for i := range w.saved {
		s := &w.saved[i]
		delta += w.price(s.job, &w.Runs[s.job]) + w.tolls.of(&w.Runs[s.job], w.Nodes(s.job))
		delta -= w.price(s.job, &s.run) + w.tolls.of(&s.run, w.savedNodes[s.from:s.until])
	}
	w.judge(delta, temperature)
}
