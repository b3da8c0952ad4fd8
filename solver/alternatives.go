package solver

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/search"
	"dayahead/solver/internal/timeline"
)

// Alternative is a run that a plan did not give a job.
type Alternative struct {
	Pool       string
	Start, End time.Time
	// Own is what it costs the job more than its planned run, which is exact. Others estimates the cost
	// to the jobs that it displaces: what its GPUs are worth more, if anything, at the plan's prices.
	Own, Others float64
	// Displaces says that it has room only if other jobs wait or pause.
	Displaces bool
}

// JobCosts returns what a valid plan costs each job, in the snapshot's order.
func JobCosts(s model.Snapshot, plan *model.Plan) ([]float64, error) {
	l, err := layOut(s, plan)
	if err != nil {
		return nil, err
	}
	costs := make([]float64, len(l.runs))
	for j, run := range l.runs {
		costs[j] = l.Jobs[j].Cost(run.Choice)
		if own, settled := l.rules.Settled()[s.Jobs[j].ID]; settled {
			terms, _, err := l.rules.PriceEntry(&s.Jobs[j], own.Entry)
			if err != nil {
				return nil, err
			}
			costs[j] = terms.Total()
		}
	}
	return costs, nil
}

// Alternatives ranks, cheapest first, a waiting or paused job's first run in each pool: the first
// that leaves the rest of a valid plan as it is, and the first if the other jobs made way.
func Alternatives(s model.Snapshot, plan *model.Plan, id string) ([]Alternative, error) {
	j := slices.IndexFunc(s.Jobs, func(job model.Job) bool { return job.ID == id })
	if j < 0 {
		return nil, fmt.Errorf("the snapshot has no job %q", id)
	}
	l, err := layOut(s, plan)
	if err != nil {
		return nil, err
	}
	job, planned := &l.Jobs[j], l.runs[j].Choice
	if job.Held != nil && planned.Pause == dense.None {
		return nil, nil
	}
	fixed, gaps := timeline.New(l.Problem), l.gapsWithout(j)
	anyTime := func(int) bool { return true }
	var all []Alternative
	for place := range job.Places {
		mode := job.Mode(planned.Pause, place)
		if job.RentOf(place, mode.Length) > l.RentBudget {
			continue
		}
		for _, before := range job.After {
			mode.Earliest = max(mode.Earliest, l.end(before))
		}
		free := l.firstStart(gaps, j, place, &mode, l.sharedAllow(j, place, mode.Length))
		for _, start := range slices.Compact([]int{l.firstStart(fixed, j, place, &mode, anyTime), free}) {
			c := dense.Choice{Pause: planned.Pause, Place: place, Start: start}
			if start == dense.None || c == planned {
				continue
			}
			a := Alternative{
				Pool: l.Pools[job.Places[place].Pool].Name, Start: l.Time(start), End: l.Time(start + mode.Length),
				Own: job.Cost(c) - job.Cost(planned), Displaces: start != free,
			}
			if a.Displaces {
				a.Others = max(0, l.worth(job, c)-l.worth(job, planned))
			}
			all = append(all, a)
		}
	}
	slices.SortStableFunc(all, func(a, b Alternative) int { return cmp.Compare(a.Own+a.Others, b.Own+b.Others) })
	return all, nil
}

// layout is a plan in indexes. Runs are by job, and prices by pool and slot.
type layout struct {
	*dense.Problem
	rules  *model.Problem
	runs   []search.Hint
	prices [][]float64
}

func layOut(s model.Snapshot, plan *model.Plan) (*layout, error) {
	rules, err := model.NewProblem(s)
	if err != nil {
		return nil, err
	}
	p, _, err := index(s, rules)
	if err != nil {
		return nil, err
	}
	l := &layout{p, rules, slices.Repeat([]search.Hint{{Choice: dense.Idle}}, len(p.Jobs)), previousPrices(p, plan)}
	for _, h := range hints(p, rules, plan) {
		if (h.Start == dense.None) != (h.Place == dense.None) || h.Pause != dense.None && p.Jobs[h.Job].Held == nil {
			return nil, fmt.Errorf("the plan does not fit the snapshot at job %s", s.Jobs[h.Job].ID)
		}
		l.runs[h.Job] = h
	}
	return l, nil
}

// gapsWithout returns the GPUs that the plan leaves free, with those of one job's new run.
func (l *layout) gapsWithout(without int) *timeline.Timeline {
	free := timeline.New(l.Problem)
	for j, run := range l.runs {
		job := &l.Jobs[j]
		if job.Pausable() {
			free.TakeAll(job.Held.Nodes, job.HeldUntil(job.Held.FirstPause), job.HeldUntil(run.Pause), job.Held.Takes)
		}
		if run.Start != dense.None && j != without {
			free.TakeAll(run.Nodes, run.Start, l.end(j), job.Places[run.Place].Takes)
		}
	}
	return free
}

// end returns the slot after a job's last, or the horizon if it is deferred.
func (l *layout) end(j int) int {
	switch job, run := &l.Jobs[j], l.runs[j]; {
	case run.Start != dense.None:
		return run.Start + job.Mode(run.Pause, run.Place).Length
	case job.Held != nil && run.Pause == dense.None:
		return job.Held.Full
	}
	return l.Horizon
}

// sharedAllow returns whether the rest of the plan leaves a job's run room in its caps, its chain and the rent budget.
func (l *layout) sharedAllow(j, place, length int) func(start int) bool {
	job, last, rent := &l.Jobs[j], l.Horizon, l.Jobs[j].RentOf(place, length)
	for k, run := range l.runs {
		if k == j || run.Start == dense.None {
			continue
		}
		rent += l.Jobs[k].RentOf(run.Place, l.end(k)-run.Start)
		if slices.Contains(job.Before, k) {
			last = min(last, run.Start-length)
		}
	}
	planned := func(k int) (dense.Choice, int) { return l.runs[k].Choice, l.end(k) }
	full := make([]bool, l.Horizon)
	for _, claim := range job.Claims {
		for slot := range full {
			full[slot] = full[slot] || l.CapUse(claim.Cap, j, slot, planned)+claim.Amount > l.Caps[claim.Cap].Most
		}
	}
	return func(start int) bool {
		return rent <= l.RentBudget && start <= last && !slices.Contains(full[start:min(start+length, l.Horizon)], true)
	}
}

// firstStart returns the first slot at which a job's gang has room in one of its places, or None.
func (l *layout) firstStart(free *timeline.Timeline, j, place int, mode *dense.Mode, allowed func(start int) bool) int {
	job, at := &l.Jobs[j], &l.Jobs[j].Places[place]
	need := timeline.Need{GPUs: at.Takes, Length: mode.Length, First: mode.Earliest, Last: l.Horizon - 1, Limit: job.Limit, Mask: job.Mask}
	var nodes []int32
	for _, rack := range l.Pools[at.Pool].Racks {
		for node := l.Racks[rack].First; node < l.Racks[rack].End; node++ {
			nodes = append(nodes, int32(node))
		}
	}
	// opening and closing list, by slot, the racks of the nodes whose windows begin and end there.
	opening, closing := make([][]int, l.Horizon), make([][]int, l.Horizon)
	for _, w := range free.Windows(nil, nodes, &need) {
		rack := l.Nodes[w.Node].Rack
		opening[w.First], closing[w.Last] = append(opening[w.First], rack), append(closing[w.Last], rack)
	}
	count := timeline.NewRackCount(len(l.Racks), len(l.Nodes))
	for slot := range l.Horizon {
		for _, rack := range opening[slot] {
			count.Add(rack)
		}
		if count.Holds(job.Nodes, at.MaxRacks) && allowed(slot) {
			return slot
		}
		for _, rack := range closing[slot] {
			count.Remove(rack)
		}
	}
	return dense.None
}

// worth prices the GPUs of a new run.
func (l *layout) worth(job *dense.Job, c dense.Choice) (sum float64) {
	if c.Start == dense.None {
		return 0
	}
	at := &job.Places[c.Place]
	prices := l.prices[at.Pool]
	for slot := c.Start; slot < min(len(prices), c.Start+job.Mode(c.Pause, c.Place).Length); slot++ {
		sum += prices[slot]
	}
	return sum * float64(job.Nodes*at.Takes)
}
