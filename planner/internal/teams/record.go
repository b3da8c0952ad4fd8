package teams

import (
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
)

// Record writes a read's jobs and nodes into the books.
//
// ended has an entry for each cluster whose read included the ended jobs. It lists those that ended before the
// previous such read, which are not among the cluster's Jobs.
func Record(books *budget.Books, sharing *settings.Sharing, f *fleet.Fleet, ended map[string][]model.Observed) {
	books.Open(time.Duration(sharing.Window))
	for _, c := range f.Clusters {
		earlier, hasEnded := ended[c.Cluster]
		runs := make([]budget.Run, 0, len(earlier)+len(c.Jobs))
		for _, jobs := range [...][]model.Observed{earlier, c.Jobs} {
			for i := range jobs {
				if o := &jobs[i]; observed.GPUs(o) > 0 && (o.Phase != model.PhaseEnded || !o.Ended.IsZero()) {
					runs = append(runs, runIn(f, c, o, settings.IsShort(sharing, o)))
				}
			}
		}
		books.Note(c.Cluster, runs, f.Now, hasEnded && !c.Unaccounted)
		// The size and the shares still count while the cluster cannot be read.
		remembered := books.Clusters[c.Cluster]
		remembered.GPUs, remembered.Shares = c.OwnGPUs(), c.Shares
		books.Clusters[c.Cluster] = remembered
	}
	books.Close(f.Now, sample(f))
}

func runIn(f *fleet.Fleet, c *fleet.Cluster, o *model.Observed, isShort bool) budget.Run {
	run := budget.Run{Job: c.StoredName(o.ID), Account: o.Account, Submitted: o.ID.Submitted, First: o.Restarts == 0}
	if o.NotBefore.After(run.Submitted) {
		run.Submitted = o.NotBefore
	}
	if o.Phase == model.PhaseEnded {
		run.Ended = o.Ended
	}
	for _, h := range o.Holds {
		node := c.Prefix + h.Node
		if p := f.PoolOf[node]; p != nil && !p.Cloud && o.Phase != model.PhaseWaiting {
			run.Started, run.GPUs, run.Pool = o.Started, run.GPUs+h.GPUs, p.Name
			if isShort {
				run.ShortOn = append(run.ShortOn, node)
			}
		}
	}
	return run
}

// sample counts the own GPUs as they are now. A node under a whole block is not up, unless jobs are still on it.
func sample(f *fleet.Fleet) (s budget.Sample) {
	for _, c := range f.Clusters {
		uses := nodeUses(c, f.Now)
		for _, p := range c.Pools {
			if p.Cloud {
				continue
			}
			for _, name := range p.Nodes() {
				uses[name[len(c.Prefix):]].addTo(&s, p.GPUsPerNode)
			}
		}
	}
	return s
}

// nodeUse is what a node is doing now.
type nodeUse struct {
	held                       int
	closed, reserved, headroom bool
}

func nodeUses(c *fleet.Cluster, now time.Time) map[string]nodeUse {
	uses := map[string]nodeUse{}
	mark := func(nodes []string, change func(*nodeUse)) {
		for _, node := range nodes {
			use := uses[node]
			change(&use)
			uses[node] = use
		}
	}
	for _, b := range c.Blocks {
		if b.GPUs == 0 && !b.From.After(now) && (b.Until.IsZero() || b.Until.After(now)) {
			mark(b.Nodes, func(u *nodeUse) { u.closed = true })
		}
	}
	if c.Headroom != nil {
		mark(c.Headroom.Nodes, func(u *nodeUse) { u.headroom = true })
	}
	for i := range c.Jobs {
		switch o := &c.Jobs[i]; {
		case o.Phase == model.PhaseRunning || o.Phase == model.PhaseStopping:
			for _, h := range o.Holds {
				mark([]string{h.Node}, func(u *nodeUse) { u.held += h.GPUs })
			}
		case o.Phase == model.PhaseWaiting && o.Steering.Reservation != nil:
			mark(o.Steering.Reservation.Nodes, func(u *nodeUse) { u.reserved = true })
		}
	}
	return uses
}

func (u nodeUse) addTo(s *budget.Sample, size int) {
	held, free := float64(u.held), float64(max(0, size-u.held))
	if u.closed {
		free = 0
	}
	if s.Up, s.Held = s.Up+held+free, s.Held+held; held > 0 {
		s.Fragmented += free
	}
	if u.reserved {
		s.Reserved += free
	} else if u.headroom {
		s.Headroom += free
	}
}
