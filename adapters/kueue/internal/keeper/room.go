package keeper

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/object"
)

// room is a waiting job's reservation.
type room struct {
	*object.Room
	job    *object.Workload
	option fleet.Option
	// spots are its nodes, less those that an earlier reservation has.
	spots []*spot
	// kept says that placeholders cover it.
	kept bool
}

// spot is a reserved node.
type spot struct {
	*fleet.Node
	// stays has the GPUs of each job on it. leaving adds up those of the jobs among them that are being stopped.
	stays   []int
	leaving int
	// due are the waiting placeholders that would fit now.
	due []*object.Workload
}

func (s *spot) free() int {
	free := s.GPUs - s.Unusable
	for _, gpus := range s.stays {
		free -= gpus
	}
	if s.Down() != "" {
		return 0
	}
	return max(0, free)
}

func (p *pass) leaving(w *object.Workload) bool {
	return w.Record.Pause != nil && !p.now.Before(w.Record.Pause.At)
}

// rooms returns them earliest first.
func (p *pass) rooms() (rooms []*room) {
	for _, w := range p.jobs {
		reserved := w.Room(p.now)
		if reserved == nil || !w.Waits() {
			continue
		}
		// A reservation that has become unsafe has no effect until the planner takes it back.
		option, err := p.fleet.MayReserveNodes(w, reserved.Nodes, p.jobs)
		if err != nil {
			continue
		}
		// Nodes do not idle for a job that Kueue keeps refusing them to.
		refused := p.attempts[w.UID] != nil && p.attempts[w.UID].failures >= 2
		rooms = append(rooms, &room{Room: reserved, job: w, option: option, kept: !refused})
	}
	slices.SortStableFunc(rooms, func(a, b *room) int { return a.From.Compare(b.From) })
	spots, owner := map[string]*spot{}, map[string]*room{}
	for _, r := range rooms {
		for _, node := range r.Nodes {
			if spots[node] == nil {
				spots[node], owner[node] = &spot{Node: p.fleet.Nodes[node]}, r
				r.spots = append(r.spots, spots[node])
			}
		}
	}
	if len(spots) > 0 {
		p.occupy(spots, owner)
	}
	return rooms
}

// occupy tells the spots of the jobs on them. Both maps go by node.
func (p *pass) occupy(spots map[string]*spot, owner map[string]*room) {
	for _, w := range p.jobs {
		var holds map[string]int
		if p.leaving(w) {
			holds = w.Record.Pause.Holds
		} else if w.HoldsQuota() {
			holds = p.fleet.Holds(w)
		}
		for node, gpus := range holds {
			// Where Kueue chooses no nodes, a placeholder holds only quota, and later jobs land anywhere.
			if s := spots[node]; s != nil && (owner[node].option.Flavor.Exact() || !w.Since(object.Admitted).After(owner[node].Made)) {
				if s.stays = append(s.stays, gpus); p.leaving(w) {
					s.leaving += gpus
				}
			}
		}
	}
}

// cover has placeholders hold what is free of the reserved nodes, but not what an heir is to get. For
// each job on them, one more waits at the head of the queue, to take its GPUs when it ends.
func (p *pass) cover(ctx context.Context, rooms []*room, heirs []heir) error {
	type piece struct {
		*room
		*spot
		gpus int
	}
	var missing []piece
	var due []*object.Workload
	kept := map[*object.Workload]bool{}
	for _, r := range rooms {
		for _, s := range r.spots {
			if !r.kept || s.Down() != "" || s.UID == "" || slices.ContainsFunc(heirs, func(h heir) bool { return h.room == r && slices.Contains(h.nodes, s.ID) }) {
				continue
			}
			for _, gpus := range p.match(r, s, kept) {
				missing = append(missing, piece{r, s, gpus})
			}
			due = append(due, s.due...)
		}
	}
	err := errors.Join(p.wake(ctx, due), each(missing, func(m piece) error {
		return p.Cover(ctx, p.fleet, m.job, m.option.Flavor, m.Node, m.gpus, min(p.Life, m.Until.Sub(p.now)))
	}))
	// Those that wait go first, or they would take the place of the others.
	for _, admitted := range []bool{false, true} {
		spare := slices.DeleteFunc(slices.Clone(p.placeholders), func(w *object.Workload) bool { return kept[w] || w.HoldsQuota() != admitted })
		err = errors.Join(err, each(spare, func(w *object.Workload) error { return p.Remove(ctx, w) }))
	}
	return err
}

// wake has Kueue look at waiting placeholders whose GPUs have just come free, before a new job takes those.
func (p *pass) wake(ctx context.Context, due []*object.Workload) error {
	before := p.hurried
	p.hurried = map[types.UID]bool{}
	return each(slices.DeleteFunc(due, func(w *object.Workload) bool {
		p.hurried[w.UID] = true
		return before[w.UID]
	}), func(w *object.Workload) error { return p.nudge(ctx, w) })
}

// match marks the placeholders that a node should keep, and returns the sizes of those that it lacks.
func (p *pass) match(r *room, s *spot, kept map[*object.Workload]bool) (sizes []int) {
	var waiting []*object.Workload
	left, free := s.GPUs-s.Unusable, s.free()
	for _, w := range p.placeholders {
		switch gpus := p.size(w); {
		case w.Owner().UID != r.job.UID || w.Annotations[object.NodeKey] != s.ID || w.Is(object.Evicted) || gpus > left:
		case w.Waits():
			waiting = append(waiting, w)
		case w.HoldsQuota():
			if kept[w], free = true, free-gpus; p.runsOut(w, r) {
				sizes = append(sizes, gpus)
			} else {
				left -= gpus
			}
		}
	}
	// One that holds only quota would be admitted on any that comes free, so it does not wait long before its time.
	const lead = 30 * time.Minute
	if sizes = append(sizes, free); r.option.Flavor.Exact() || r.From.Sub(p.now) < lead {
		sizes = append(sizes, s.stays...)
	}
	return slices.DeleteFunc(sizes, func(gpus int) bool {
		if gpus <= 0 || gpus > left {
			return true
		}
		left -= gpus
		i := slices.IndexFunc(waiting, func(w *object.Workload) bool { return !kept[w] && p.size(w) == gpus })
		if i >= 0 {
			if kept[waiting[i]] = true; gpus <= free && waiting[i].Condition(object.QuotaReserved).Status != "" {
				s.due = append(s.due, waiting[i])
			}
		}
		return i >= 0
	})
}

func (p *pass) size(placeholder *object.Workload) (gpus int) {
	for i := range placeholder.Spec.PodSets {
		gpus += p.fleet.GPUs(placeholder.Spec.PodSets[i].Requests)
	}
	return gpus
}

// runsOut reports whether a placeholder is about to end before its reservation does.
func (p *pass) runsOut(w *object.Workload, r *room) bool {
	life, _ := fleet.Limit(w, nil)
	end := w.Since(object.QuotaReserved).Add(life)
	return end.Before(r.Until) && end.Sub(p.now) < min(10*time.Second, life/2)
}
