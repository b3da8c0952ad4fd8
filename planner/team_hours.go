package planner

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
)

// storedName is a job's name in the books and in the forecast.
func (c *cluster) storedName(id model.JobID) string {
	return c.Cluster + "/" + id.ID + "/" + strconv.FormatInt(id.Submitted.Unix(), 10)
}

// keepBooks makes the books the maker's, and writes its jobs and its fleet into them. past has the clusters
// whose read brought the ended jobs, each with those that ended before the read before.
func (m *Maker) keepBooks(books *budget.Books, past map[string][]model.Observed) {
	m.books = books
	books.Open(time.Duration(m.config.Sharing.Window))
	for _, c := range m.clusters {
		earlier, closing := past[c.Cluster]
		runs := make([]budget.Run, 0, len(earlier)+len(c.Jobs))
		for _, jobs := range [...][]model.Observed{earlier, c.Jobs} {
			for i := range jobs {
				if o := &jobs[i]; gpusOf(o) > 0 && (o.Phase != model.PhaseEnded || !o.Ended.IsZero()) {
					runs = append(runs, m.runOf(c, o))
				}
			}
		}
		books.Note(c.Cluster, runs, m.now, closing && !c.Unaccounted)
		books.Clusters[c.Cluster] = c.describe(books.Clusters[c.Cluster])
	}
	books.Close(m.now, m.sample())
	m.given, _ = m.givenShares()
}

// describe adds what is to be remembered of a cluster while it cannot be read.
func (c *cluster) describe(to budget.Cluster) budget.Cluster {
	to.GPUs, to.Shares = 0, c.Shares
	for _, p := range c.pools {
		if !p.cloud {
			to.GPUs += float64(p.Size() * p.GPUsPerNode)
		}
	}
	return to
}

func (m *Maker) runOf(c *cluster, o *model.Observed) budget.Run {
	run := budget.Run{Job: c.storedName(o.ID), Account: o.Account, Submitted: o.ID.Submitted, First: o.Restarts == 0}
	if o.NotBefore.After(run.Submitted) {
		run.Submitted = o.NotBefore
	}
	if o.Phase == model.PhaseEnded {
		run.Ended = o.Ended
	}
	for _, h := range o.Holds {
		node := c.prefix + h.Node
		if p := m.poolOf[node]; p != nil && !p.cloud && o.Phase != model.PhaseWaiting {
			run.Started, run.GPUs, run.Pool = o.Started, run.GPUs+h.GPUs, p.Name
			if m.config.Sharing.isShort(o) {
				run.ShortOn = append(run.ShortOn, node)
			}
		}
	}
	return run
}

// sample counts the own GPUs as they are now. A node under a whole block is not up, unless jobs are still on it.
func (m *Maker) sample() (s budget.Sample) {
	for _, c := range m.clusters {
		uses := c.nodeUses(m.now)
		for _, p := range c.pools {
			if p.cloud {
				continue
			}
			for _, name := range p.Nodes() {
				uses[name[len(c.prefix):]].addTo(&s, p.GPUsPerNode)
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

func (c *cluster) nodeUses(now time.Time) map[string]nodeUse {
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

// shelf is the books as the store has them, with what the last cycle made of them.
type shelf struct {
	Books  *budget.Books `json:"books"`
	Shares *Shares       `json:"shares"`
}

// openBooks fetches the books after a start. Damaged ones are begun again from the accounting, with a warning.
func (p *Planner) openBooks(ctx context.Context, c *Cycle) error {
	if p.books != nil {
		return nil
	}
	stored, err := p.store.Books(ctx)
	if err != nil {
		return err
	}
	s := shelf{Books: new(budget.Books)}
	if stored != nil {
		if err := json.Unmarshal(stored, &s); err != nil || s.Books == nil {
			s.Books, c.Warnings = new(budget.Books), append(c.Warnings, fmt.Sprintf("the teams' use is counted afresh, since what was stored is damaged: %v", err))
		}
	}
	p.books = s.Books
	return nil
}

// booksSince returns from when on the books need a cluster's ended jobs.
func (p *Planner) booksSince(cluster string, now time.Time) time.Time {
	since := now.Add(-time.Duration(min(p.config.Sharing.Window, p.config.History)))
	if closed := time.Unix(p.books.Clusters[cluster].Closed, 0); closed.After(since) {
		return closed
	}
	return since
}

// shelve publishes what a cycle found of the teams, and stores the books.
func (p *Planner) shelve(ctx context.Context, c *Cycle) error {
	if !c.Planned {
		return nil
	}
	shares := p.maker.shares(c.Snapshot)
	if p.shares.Store(shares); !p.store.Lasts() {
		return nil
	}
	stored, err := json.Marshal(shelf{p.books, shares})
	if err != nil {
		return fmt.Errorf("saving the teams' use: %w", err)
	}
	return p.store.PutBooks(ctx, stored)
}
