package web

import (
	"math"
	"time"

	"dayahead/model"
)

// usage is the GPUs of a pool that are taken, by slot.
type usage struct {
	capacity int
	blocked  []int
	// byColour has a row for each colour of class.
	byColour [colours][]int
}

func newUsage(slots int) *usage {
	u := &usage{blocked: make([]int, slots)}
	for c := range u.byColour {
		u.byColour[c] = make([]int, slots)
	}
	return u
}

func (u *usage) add(other *usage) {
	u.capacity += other.capacity
	for t := range u.blocked {
		u.blocked[t] += other.blocked[t]
		for c := range u.byColour {
			u.byColour[c][t] += other.byColour[c][t]
		}
	}
}

func (u *usage) inUse(slot int) (gpus int) {
	for _, row := range u.byColour {
		gpus += row[slot]
	}
	return gpus
}

// grid turns times into a snapshot's slots.
type grid struct {
	now   time.Time
	slot  time.Duration
	slots int
}

func gridOf(s *model.Snapshot) grid {
	return grid{s.Now, time.Duration(s.Policy.Slot), int(s.Policy.Horizon / s.Policy.Slot)}
}

// span returns the slots inside the horizon that a time touches.
func (g grid) span(from, until time.Time) (first, end int) {
	at := func(t time.Time) float64 {
		return min(max(0, t.Sub(g.now).Seconds()/g.slot.Seconds()), float64(g.slots))
	}
	return int(at(from)), int(math.Ceil(at(until)))
}

func (g grid) timeOf(slot int) time.Time { return g.now.Add(time.Duration(slot) * g.slot) }

// usageOf returns each pool's usage.
func usageOf(s *model.Snapshot, rows []row) map[string]*usage {
	g := gridOf(s)
	pools, poolOf := map[string]*usage{}, map[string]*model.Pool{}
	for _, site := range s.Sites {
		for i := range site.Pools {
			pool := &site.Pools[i]
			pools[pool.Name] = newUsage(g.slots)
			for _, rack := range pool.Racks {
				pools[pool.Name].capacity += len(rack.Nodes) * pool.GPUsPerNode
				for _, node := range rack.Nodes {
					poolOf[node] = pool
				}
			}
		}
	}
	for i := range rows {
		r := &rows[i]
		if r.isRunning() {
			first, end := g.span(s.Now, r.held)
			raise(pools[r.Running.Pool].byColour[r.Colour], first, end, r.Nodes*r.TakesIn(r.Running.Pool))
		}
		if !r.Entry.Start.IsZero() {
			first, end := g.span(r.Entry.Start, r.End)
			raise(pools[r.Pool].byColour[r.Colour], first, end, r.Nodes*r.TakesIn(r.Pool))
		}
	}
	for node, blocked := range blockedByNode(s, rows, poolOf) {
		for t, gpus := range blocked {
			pools[poolOf[node].Name].blocked[t] += gpus
		}
	}
	return pools
}

// blockedByNode counts each GPU once, though blocks overlap and jobs run on blocked nodes.
func blockedByNode(s *model.Snapshot, rows []row, poolOf map[string]*model.Pool) map[string][]int {
	g := gridOf(s)
	blocked, running := map[string][]int{}, map[string][]int{}
	for _, b := range s.Blocks {
		first, end := g.span(b.From, b.Until)
		for _, node := range b.Nodes {
			if blocked[node] == nil {
				blocked[node], running[node] = make([]int, g.slots), make([]int, g.slots)
			}
			gpus := b.GPUs
			if gpus == 0 {
				gpus = poolOf[node].GPUsPerNode
			}
			raise(blocked[node], first, end, gpus)
		}
	}
	for i := range rows {
		if r := &rows[i]; r.isRunning() {
			first, end := g.span(s.Now, r.held)
			for _, node := range r.Running.Nodes {
				raise(running[node], first, end, r.TakesIn(r.Running.Pool))
			}
		}
	}
	for node, row := range blocked {
		for t := range row {
			row[t] = max(0, min(row[t], poolOf[node].GPUsPerNode-running[node][t]))
		}
	}
	return blocked
}

func raise(row []int, first, end, by int) {
	for t := first; t < min(end, len(row)); t++ {
		row[t] += by
	}
}
