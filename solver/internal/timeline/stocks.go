package timeline

import "dayahead/solver/internal/dense"

// This file keeps what is free of the stocks: the resources other than GPUs that can bind on some node. A run's demand
// on them is nil wherever there are none, which is the common case and costs nothing.

// takeStocks uses a demand on a node if sign is 1, and gives it back if sign is -1.
func (t *Timeline) takeStocks(node int32, from, until int, demand *dense.Demand, sign int) {
	until = min(until, int(t.horizon))
	if from >= until {
		return
	}
	for _, s := range t.problem.Nodes[node].Stocks {
		if amount := demand.Of(&t.problem.Stocks[s]); amount != 0 {
			t.stocks[s] = subtract(t.stocks[s], int32(from), int32(until), t.horizon, int64(sign)*amount)
		}
	}
}

// firstBelow returns the first slot, from a given one, in which less than least is free of a stock, or the horizon.
func (t *Timeline) firstBelow(stock, from int, least int64) int {
	steps := t.stocks[stock]
	for i, s := range steps {
		if s.Free < least && endOf(steps, i, t.horizon) > from {
			return max(from, int(s.At))
		}
	}
	return int(t.horizon)
}

// Shortage returns the first slot, from a given one, in which a node has too little of a stock for a demand, and that
// stock. It returns the horizon and nil if there is always enough.
func (t *Timeline) Shortage(node int32, from int, demand *dense.Demand) (slot int, lacking *dense.Stock) {
	slot = int(t.horizon)
	for _, s := range t.problem.Nodes[node].Stocks {
		stock := &t.problem.Stocks[s]
		if amount := demand.Of(stock); amount > 0 {
			if below := t.firstBelow(s, from, amount); below < slot {
				slot, lacking = below, stock
			}
		}
	}
	return slot, lacking
}

// OverdrawnAt returns the first slot, from a given one, in which less than 0 would be free of a stock that a new run needs
// on a node, or the horizon if there is none. run is the new run's demand, which the timeline must have taken already.
// extra is a further demand to count as taken, such as that of a paused job which might stay instead. It may be nil.
// The stock of a rack does not count.
func (t *Timeline) OverdrawnAt(node int32, from int, run, extra *dense.Demand) int {
	slot := int(t.horizon)
	for _, s := range t.problem.Nodes[node].Stocks {
		if stock := &t.problem.Stocks[s]; stock.Resource != dense.RackResource && run.Of(stock) > 0 {
			slot = min(slot, t.firstBelow(s, from, extra.Of(stock)))
		}
	}
	return slot
}

// stockedSince looks back from slot until, and returns the slot since which all of a node's stocks have had enough for a
// demand without a break. It returns until if the slot just before has too little.
func (t *Timeline) stockedSince(node int32, until int, demand *dense.Demand) int {
	since := 0
	for _, s := range t.problem.Nodes[node].Stocks {
		if amount := demand.Of(&t.problem.Stocks[s]); amount > 0 {
			since = max(since, enoughSince(t.stocks[s], until, amount, t.horizon))
		}
	}
	return since
}

// UsableSteps returns a node's steps as a run with some demand sees them: no GPU is free while the node is short of a
// stock. Neighbouring steps may be equal. The result is built in scratch, or else is the timeline's own slice.
func (t *Timeline) UsableSteps(scratch []Step, node int32, demand *dense.Demand) []Step {
	usable, copied := t.steps[node], false
	for _, s := range t.problem.Nodes[node].Stocks {
		amount, steps := demand.Of(&t.problem.Stocks[s]), t.stocks[s]
		if amount == 0 {
			continue
		}
		// The shortages come in order, so the search for each goes on from the step of usable at which the last one began.
		first := 0
		for i := 0; i < len(steps); i++ {
			if steps[i].Free >= amount {
				continue
			}
			if !copied {
				usable, copied = append(scratch[:0], usable...), true
			}
			usable, first = split(usable, first, steps[i].At)
			for i < len(steps) && steps[i].Free < amount {
				i++
			}
			end := len(usable)
			if i < len(steps) {
				usable, end = split(usable, first, steps[i].At)
			}
			// One step takes the place of all in the shortage.
			usable[first].Free = 0
			usable = append(usable[:first+1], usable[end:]...)
		}
	}
	return usable
}
