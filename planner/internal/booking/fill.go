package booking

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/model"
)

// Fill starts jobs on the GPUs that are idle until a booked gang needs them. The scheduler would start only those
// whose time limit ends before. These are jobs that may be paused by then, and each is booked with its stop.
// No run is paused for so long after its start. An early booking gets none, since it could not have them paused again.
func (b *Board) Fill(protection model.Duration) {
	for _, p := range b.pools {
		idle := slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool {
			return n.booked == nil || n.free() <= 0 || slices.ContainsFunc(n.booked, func(s span) bool { return s.job.Booked.Early })
		})
		if len(idle) == 0 {
			continue
		}
		var jobs []*job
		for i := range b.jobs {
			if j := &b.jobs[i]; j.Checkpoint && j.known.Pausable && j.Deadline.IsZero() && b.slotAt(j.NotBefore) == 0 && b.mayStart(j, p) {
				jobs = append(jobs, j)
			}
		}
		// Larger jobs go first, since smaller ones fit what those leave.
		slices.SortStableFunc(jobs, func(x, y *job) int {
			return cmp.Or(cmp.Compare(y.TakesIn(p.Name), x.TakesIn(p.Name)), cmp.Compare(y.known.Weight, x.known.Weight))
		})
		for _, j := range jobs {
			if b.mayStart(j, p) {
				b.fillWith(j, p, idle, protection)
			}
		}
	}
}

// firstBooked returns the first gang's run on a node that has one.
func (n *node) firstBooked() span {
	return slices.MinFunc(n.booked, func(x, y span) int { return x.from - y.from })
}

func (b *Board) fillWith(j *job, p *pool, idle []*node, protection model.Duration) {
	// A run must be worth its restart and its checkpoint. It begins up to a slot late, and is protected from then on.
	if j.Charge != model.Free {
		protection = max(protection, j.MinRuntime)
	}
	least := max(2*(b.restart+b.checkpoint)+1, b.slots(protection)+2)
	takes, length, limit := j.TakesIn(p.Name), b.length(j, p), b.slots(j.Limit)
	candidates := slices.DeleteFunc(slices.Clone(idle), func(n *node) bool {
		gang := n.firstBooked().from
		return n.free() < takes || gang-b.checkpoint < least || limit > 0 && limit < gang || !b.open(j, n) || clearOf(n.blocks, 0, length, limit) > 0
	})
	slices.SortStableFunc(candidates, func(x, y *node) int { return x.free() - y.free() })
	nodes := b.pick(j, candidates)
	if nodes == nil || j.GPUs() > b.pausesLeft {
		return
	}
	gang := slices.MinFunc(nodes, func(x, y *node) int { return x.firstBooked().from - y.firstBooked().from }).firstBooked()
	stop := gang.from - b.checkpoint
	j.Booked = &model.Booking{
		Start: b.time(0), Pool: p.Name, Nodes: namesOf(nodes),
		Reason: fmt.Sprintf("it fills the time until job %s needs the nodes, and is paused by %s", gang.job.ID, clock(b.time(stop))),
	}
	if stop < length {
		j.Booked.Stop = b.time(stop)
	}
	b.pausesLeft -= j.GPUs()
	b.useCaps(j)
	for _, n := range nodes {
		n.promised += takes
	}
}
