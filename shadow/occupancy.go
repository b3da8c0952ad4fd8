package shadow

import (
	"cmp"
	"slices"
	"time"

	"dayahead/adapters/sim"
)

// fleetEvent is a change to the fleet's counts of GPUs at one moment. A negative number lowers a count.
type fleetEvent struct {
	at time.Time
	// asked counts the GPUs of the jobs that wait or run, up those of nodes that are not down, and working those of
	// runs that are neither restarting nor writing a checkpoint.
	asked, up, working int
	// heldOnEach is the change to the GPUs that jobs hold on each of nodes.
	nodes      []string
	heldOnEach int
}

// fleetEvents returns the events of the whole simulation, in the order of time. Rented nodes are left out of
// the GPUs that are up, held and working, but a job that runs on them still counts as asking.
// In a job's [sim.Fate], Gang is the number of GPUs that it holds, and Objection is set if it can never run.
func (e *evaluator) fleetEvents() []fleetEvent {
	var all []fleetEvent
	for job := range e.log.Jobs {
		fate := &e.log.Jobs[job]
		if fate.Objection != "" {
			continue
		}
		// A job asks for GPUs until it is done, its owner withdraws it, or the simulation stops.
		end := cmp.Or(fate.Withdrawn, e.log.Stopped)
		for _, run := range e.runs[job] {
			if run.Outcome == sim.Done {
				end = run.End
			}
			if run.Pool.Rent != nil {
				continue
			}
			all = append(all,
				fleetEvent{at: run.Start, nodes: run.Nodes, heldOnEach: run.GPUsPerNode},
				fleetEvent{at: run.End, nodes: run.Nodes, heldOnEach: -run.GPUsPerNode})
			if from, until := run.Working(); from.Before(until) {
				all = append(all, fleetEvent{at: from, working: fate.Gang}, fleetEvent{at: until, working: -fate.Gang})
			}
		}
		all = append(all, fleetEvent{at: submittedSecond(fate), asked: fate.Gang}, fleetEvent{at: end, asked: -fate.Gang})
	}
	for _, o := range e.log.Outages {
		all = append(all, fleetEvent{at: o.From, up: -o.GPUs}, fleetEvent{at: cmp.Or(o.Until, e.log.Stopped), up: o.GPUs})
	}
	slices.SortStableFunc(all, func(a, b fleetEvent) int { return a.at.Compare(b.at) })
	return all
}

// addOccupancy fills in Occupancy, Useful, Fragmentation and LullHours, by going through the period event by event.
//
// The fleet is overloaded while jobs ask for more GPUs than are up. For that time, Occupancy is the share of the GPUs
// that jobs hold, and Useful the share that work. The rest of the time is the lulls, of LullHours in all. For those,
// Fragmentation is the share of the GPUs that are free on partly used nodes.
func (e *evaluator) addOccupancy(f *Fairness, p period) {
	// These count GPUs at the present event.
	var asked, held, working, fragmented int
	up := e.log.OwnGPUs
	heldOn := map[string]int{}
	// fragmentOn returns the free GPUs of a partly used node, and zero for an empty one.
	fragmentOn := func(node string) int {
		if heldOn[node] <= 0 {
			return 0
		}
		return e.log.NodeGPUs[node] - heldOn[node]
	}
	// These are the GPU-hours that were up in overload, and in the lulls.
	// Occupancy, Useful and Fragmentation sum GPU-hours in the loop, and are divided by these afterwards.
	var upHoursInOverload, upHoursInLulls float64
	last := p.from
	// The added event changes nothing. It only closes the period.
	for _, event := range append(e.fleetEvents(), fleetEvent{at: p.until}) {
		hours := p.overlap(last, event.at).hours()
		if asked > up {
			upHoursInOverload += hours * float64(up)
			f.Occupancy += hours * float64(held)
			f.Useful += hours * float64(working)
		} else {
			upHoursInLulls += hours * float64(up)
			f.LullHours += hours
			f.Fragmentation += hours * float64(fragmented)
		}
		last = event.at
		asked += event.asked
		up += event.up
		working += event.working
		for _, node := range event.nodes {
			fragmented -= fragmentOn(node)
			heldOn[node] += event.heldOnEach
			held += event.heldOnEach
			fragmented += fragmentOn(node)
		}
	}
	if upHoursInOverload > 0 {
		f.Occupancy /= upHoursInOverload
		f.Useful /= upHoursInOverload
	}
	if upHoursInLulls > 0 {
		f.Fragmentation /= upHoursInLulls
	}
}
