// Package planner is the loop of Dayahead. [Planner.Step] reads the clusters, makes a snapshot, has it solved, and steers by the plan.
//
// Each stage of that is a package under internal; docs/architecture.md names them in order. This package calls them one
// after the other, in cycle.go, tick.go and steering.go, and is their public face.
package planner

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/robfig/cron/v3"

	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/advice"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/datasets"
	"dayahead/planner/internal/execute"
	"dayahead/planner/internal/follow"
	"dayahead/planner/internal/naming"
	"dayahead/planner/internal/read"
	"dayahead/planner/internal/search"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/store"
	"dayahead/planner/internal/tracking"
	"dayahead/solver"
)

// Locations of the store.
const (
	DefaultStore = "dayahead.db"
	InMemory     = store.InMemory
)

// Planner runs cycles and keeps them. It is safe for concurrent use.
type Planner struct {
	config   *Config
	schedule cron.Schedule
	clusters adapter.Clusters
	store    *store.Store
	solve    search.Solver
	cycles   *cycle.Log
	data     *datasets.Manager

	// shares is the last cycle's report on the teams. It is nil unless this planner ran that cycle.
	shares atomic.Pointer[Shares]
	// basis is what a what-if starts from. It is nil until there is a plan.
	basis atomic.Pointer[basis]

	// stepping is held throughout a Step, and guards the fields below.
	stepping sync.Mutex
	// term is the last in which this planner led.
	term int64
	stages
}

// stages is what one step leaves to the next. Each stage stores what must outlive the process, and loads it when it is first needed.
type stages struct {
	timing   timing
	readers  *read.Readers
	tracker  *tracking.Tracker
	executor *execute.Executor
	advice   *advice.Keeper
	room     follow.RoomWatch
	// current is nil until this planner has made a plan.
	current *follow.Plan
}

// resetStages makes the planner forget all that is not in the store.
func (p *Planner) resetStages() {
	executor := execute.New(p.config, p.store, p.clusters)
	p.stages = stages{
		readers:  read.New(p.config, p.clusters),
		tracker:  tracking.New(p.config, p.store),
		executor: executor,
		advice:   advice.NewKeeper(p.config, p.store, p.clusters, executor),
	}
	p.data.Forget()
}

// New opens the store, which is the path of a SQLite file (DefaultStore if empty), InMemory or a
// postgres:// URL. A planner without clusters can only look at stored cycles.
func New(ctx context.Context, config Config, storeURL string, clusters ...Cluster) (*Planner, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	schedule, err := settings.ParseSchedule(config.Schedule)
	if err != nil {
		return nil, err
	}
	if err := naming.CheckClusters(adapter.Clusters(clusters).Names()); err != nil {
		return nil, err
	}
	config.Tick = min(config.Tick, config.Policy.Slot) // What is planned for a slot is carried out within it.
	s, err := store.Open(ctx, cmp.Or(storeURL, DefaultStore))
	if err != nil {
		return nil, err
	}
	data := datasets.New(&config, s)
	p := &Planner{
		config: &config, schedule: schedule, clusters: data.WithCopies(clusters),
		store: s, solve: solver.Solve, cycles: cycle.NewLog(s), data: data,
	}
	p.resetStages()
	return p, nil
}

// Close saves the forecast and releases the store, once a cycle under way has ended.
func (p *Planner) Close() error {
	p.stepping.Lock()
	defer p.stepping.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	p.data.Stop()
	err := p.tracker.SaveForecast(ctx)
	if errors.Is(err, store.ErrDeposed) {
		err = nil // The next leader learns it again from the accounting.
	}
	return errors.Join(err, p.store.Close())
}
