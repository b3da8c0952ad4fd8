package cycle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/store"
)

// Log keeps the cycles in the store, and the last ones in memory. Any goroutine may read from it; only one may change it.
type Log struct {
	store *store.Store
	// latest is the last cycle, and planned the last that has a plan. Each is nil until this process has run or fetched one.
	latest, planned atomic.Pointer[Cycle]
	// replanned is the result of the last replan. It has the ID of the cycle whose plan it repaired.
	replanned atomic.Pointer[Cycle]
	// revision is the store's number for the last replan that CatchUp fetched, so that it is not fetched again.
	revision int64
}

// NewLog returns a log that has fetched nothing from the store yet.
func NewLog(s *store.Store) *Log { return &Log{store: s} }

// Store saves a cycle and gives it its ID. Only the last keep cycles stay in the store.
func (l *Log) Store(ctx context.Context, c *Cycle, keep int) (err error) {
	c.ID, err = l.store.AddCycle(ctx, c.encode(), keep)
	return err
}

// Show makes a cycle the one that Latest returns, whether or not it could be stored. The cycle must not be changed afterwards.
func (l *Log) Show(c *Cycle) {
	if c.Planned {
		l.replanned.Store(nil)
		l.planned.Store(c)
	}
	l.latest.Store(c)
}

// Shown returns the latest cycle without asking the store, or nil.
func (l *Log) Shown() *Cycle { return l.latest.Load() }

// Forget drops the cycles in memory, so that the store is asked again.
func (l *Log) Forget() {
	l.latest.Store(nil)
	l.planned.Store(nil)
}

// ShowReplan makes the result of a replan the one that Current returns, here and on the followers.
// The result gets the ID of the last cycle with a plan.
func (l *Log) ShowReplan(ctx context.Context, replanned Cycle) error {
	if planned := l.planned.Load(); planned != nil {
		replanned.ID = planned.ID
	}
	l.replanned.Store(&replanned)
	if err := l.store.PutReplan(ctx, func() ([]byte, error) { return json.Marshal(&replanned) }); err != nil {
		return fmt.Errorf("the followers keep an older plan: %w", err)
	}
	return nil
}

// Latest returns the last cycle, even one that failed. It does not wait for a cycle under way.
func (l *Log) Latest(ctx context.Context) (*Cycle, error) {
	if c := l.latest.Load(); c != nil {
		return c, nil
	}
	return decodeCycle(l.store.LastCycle(ctx, false /* planned */))
}

// LatestPlanned returns the last cycle that has a plan.
func (l *Log) LatestPlanned(ctx context.Context) (*Cycle, error) {
	if c := l.planned.Load(); c != nil {
		return c, nil
	}
	return decodeCycle(l.store.LastCycle(ctx, true /* planned */))
}

// Cycle returns a stored cycle.
func (l *Log) Cycle(ctx context.Context, id int64) (*Cycle, error) {
	if c := l.latest.Load(); c != nil && c.ID == id {
		return c, nil
	}
	return decodeCycle(l.store.Cycle(ctx, id))
}

// Cycles lists the last stored cycles, newest first. A limit of zero lists them all.
func (l *Log) Cycles(ctx context.Context, limit int) ([]Summary, error) {
	if limit <= 0 {
		limit = math.MaxInt32
	}
	rows, err := l.store.Summaries(ctx, limit)
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(rows))
	for i, row := range rows {
		c, err := decodeCycle(row, nil)
		if err != nil {
			return nil, err
		}
		summaries[i] = c.Summary
	}
	return summaries, nil
}

// Current returns the current plan: the last cycle with a plan, or the last replan since. It fails with store.ErrNoCycle if there is none.
func (l *Log) Current(ctx context.Context) (*Cycle, error) {
	c, err := l.LatestPlanned(ctx)
	if err != nil {
		return nil, err
	}
	if c.Snapshot == nil || c.Plan == nil {
		return nil, fmt.Errorf("cycle %d is stored without its plan: %w", c.ID, store.ErrNoCycle)
	}
	if replanned := l.replanned.Load(); replanned != nil && replanned.ID == c.ID {
		return replanned, nil
	}
	return c, nil
}

// CatchUp fetches the cycles and the replan that another replica has stored.
func (l *Log) CatchUp(ctx context.Context) error {
	last, err := l.Cycles(ctx, 1)
	if err != nil || len(last) == 0 {
		return err
	}
	if known := l.latest.Load(); known == nil || known.ID != last[0].ID {
		if err := l.fetchCycles(ctx); err != nil {
			return err
		}
	}
	document, revision, err := l.store.Replan(ctx, l.revision)
	if document == nil {
		return err
	}
	replanned := new(Cycle)
	l.revision = revision
	if json.Unmarshal(document, replanned) == nil { // If the replan is damaged, Current returns the cycle's own plan.
		l.replanned.Store(replanned)
	}
	return nil
}

// fetchCycles loads the last cycle, and the last one with a plan, from the store into memory.
func (l *Log) fetchCycles(ctx context.Context) error {
	latest, err := decodeCycle(l.store.LastCycle(ctx, false /* planned */))
	if err != nil {
		return err
	}
	planned := latest
	if !latest.Planned {
		if planned, err = decodeCycle(l.store.LastCycle(ctx, true /* planned */)); err != nil && !errors.Is(err, store.ErrNoCycle) {
			return err
		}
	}
	l.planned.Store(planned)
	l.latest.Store(latest)
	return nil
}

// LastUses returns the measured GPU use of a cluster's running jobs. It takes that from the latest cycle or,
// if that cycle could not read the cluster, from the latest one with a plan.
func (l *Log) LastUses(ctx context.Context, cluster string) map[observed.Run]*model.Use {
	uses := map[observed.Run]*model.Use{}
	for _, fetch := range []func(context.Context) (*Cycle, error){l.Latest, l.LatestPlanned} {
		c, err := fetch(ctx)
		if err != nil {
			continue // Then the measurements begin anew.
		}
		i := slices.IndexFunc(c.States, func(s model.State) bool { return s.Cluster == cluster })
		if i < 0 {
			continue
		}
		for k := range c.States[i].Jobs {
			if o := &c.States[i].Jobs[k]; o.Use != nil && o.Phase != model.PhaseEnded {
				uses[observed.RunOf(o)] = o.Use
			}
		}
		break
	}
	return uses
}
