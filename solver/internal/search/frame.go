package search

import (
	"context"
	"math"
	"slices"
)

// tolls are, by node, what its small running jobs lose if a large gang takes it.
type tolls [][]toll

// toll is due from a run that starts before until.
type toll struct {
	job, until int
	cost       float64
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

// large reports whether a job is one of those that small moves seldom shift, or has much to lose if it comes too late for its place.
func (w *worker) large(j int) bool {
	job := &w.problem.Jobs[j]
	picky := w.table.Usual > 0 && w.table.Wishes[j].Stake > w.table.Usual/2
	return job.Nodes >= 8 || job.HasDeadline && job.Nodes >= 4 || picky
}

// frame clears the board and places the large jobs alone, with effort moves for each. The small jobs
// are there only as prices and tolls, so clearing racks does not cost first and pay later.
func (w *worker) frame(ctx context.Context, effort int) {
	defer func() { w.tolls = nil }()
	order := w.liftAll()
	absent := slices.Repeat([]bool{true}, len(w.Runs))
	for len(order) > 0 && ctx.Err() == nil {
		// The very large gangs go first, in stages down to a quarter of the size, and get more moves.
		const veryLarge = 16
		end, most := 0, w.problem.Jobs[order[0].job].Nodes
		for ; end < len(order) && (4*w.problem.Jobs[order[end].job].Nodes > most || most <= veryLarge); end++ {
			absent[order[end].job] = false
		}
		if end < len(order) {
			w.stage(ctx, order[:end], absent, 3*effort)
		} else {
			w.stage(ctx, order, absent, effort)
		}
		order = order[end:]
	}
}

// liftAll puts tolls in the place of the running jobs. It returns the large jobs, largest first.
func (w *worker) liftAll() (order []ranked) {
	w.takeWhole(nil)
	w.tolls = make(tolls, len(w.problem.Nodes))
	for _, j := range w.region.jobs {
		job, wishes := &w.problem.Jobs[j], &w.table.Wishes[j]
		if w.large(j) {
			order = append(order, ranked{j, w.chance() - float64(job.Nodes)})
		}
		if job.Held != nil {
			for _, node := range job.Held.Nodes {
				w.tolls[node] = append(w.tolls[node], toll{j, job.Held.Full, wishes.PauseLoss / float64(job.Nodes)})
			}
		}
		w.lift(j)
	}
	w.keep()
	sortRanked(order)
	w.inChainOrder(order)
	return order
}

// stage adds some jobs to the frame, and anneals all that are no longer absent.
func (w *worker) stage(ctx context.Context, jobs []ranked, absent []bool, effort int) {
	for node := range w.tolls {
		w.tolls[node] = slices.DeleteFunc(w.tolls[node], func(t toll) bool { return !absent[t.job] })
	}
	w.takeWhole(absent)
	w.style.float = true
	price := 0.0
	for i := 0; i < len(jobs) && (i%16 != 0 || ctx.Err() == nil); i++ {
		j := jobs[i].job
		w.insert(j, false)
		price += w.price(j, &w.Runs[j])
	}
	w.keep()
	w.countStranded()
	// A move looks at whole pools, so a very large fleet gets fewer.
	hot, moves := 0.02*price/float64(len(jobs)), effort*min(len(w.region.jobs), 1_500_000/(1+len(w.problem.Nodes)))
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
		delta += w.tolls.of(&w.Runs[s.job], w.Nodes(s.job)) - w.tolls.of(&s.run, w.savedNodes[s.from:s.until])
	}
	w.judgeAtPrices(delta, 1, temperature)
}

// disobedience is the share of its priced cost that a gang pays for a choice which the table does not allow.
const disobedience = 0.2
