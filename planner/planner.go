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

	"dayahead/internal/outlook"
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

// Locations of the store: a SQLite file in the working directory, and a store that ends with the process.
const (
	DefaultStore = "dayahead.db"
	InMemory     = store.InMemory
)

// Planner runs cycles and keeps them. It is safe for concurrent use.
type Planner struct {
	config *Config
	// schedule gives the times of the cycles.
	schedule cron.Schedule
	clusters adapter.Clusters
	store    *store.Store
	// solve is the solver, or what a test puts in its place.
	solve search.Solver
	// cycles keeps the record of past cycles.
	cycles *cycle.Log
	// datasets knows at which sites the jobs' data lies, and has it copied between sites.
	datasets *datasets.Manager

	// shares is the last cycle's report on the teams. It is nil unless this planner ran that cycle.
	shares atomic.Pointer[Shares]
	// whatIfBasis is the plan, with its inputs, that a what-if question starts from. It is nil until there is a plan.
	whatIfBasis atomic.Pointer[basis]

	// stepping is held throughout a Step, and guards the fields below.
	stepping sync.Mutex
	// lastLedTerm is the number of the last term in which this planner was the leader. It is zero if it has never led,
	// and on SQLite, where terms have no numbers.
	lastLedTerm int64
	stages
}

// stages is what one step leaves to the next. Each stage stores what must outlive the process, and loads it when it is first needed.
type stages struct {
	// stepTimes says when the next cycle and the next tick are due.
	stepTimes stepTimes
	readers   *read.Readers
	// tracker remembers what earlier reads showed: run times, the teams' hours, pauses and spending.
	tracker *tracking.Tracker
	// executor makes the writes to the clusters.
	executor *execute.Executor
	advice   *advice.Keeper
	// freedGPUs notices GPUs that come free between two ticks, which can call for a replan.
	freedGPUs follow.FreedGPUWatch
	// outcomes has the first forecasts of the jobs that have started since the last cycle.
	outcomes []outlook.Outcome
	// forecastTook is how long the last forecast of starts took, by the machine's clock.
	forecastTook time.Duration
	// current is the current plan. It is nil until this planner has made one.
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
	p.datasets.Forget()
}

// New opens the store and returns a planner on it. storeURL is the path of a SQLite file (DefaultStore if empty),
// InMemory or a postgres:// URL. A planner without clusters can only look at stored cycles.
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
	config.Tick = min(config.Tick, config.Policy.Slot) // With a tick in every slot, what is planned for a slot is done in it.
	s, err := store.Open(ctx, cmp.Or(storeURL, DefaultStore))
	if err != nil {
		return nil, err
	}
	datasetManager := datasets.New(&config, s)
	p := &Planner{
		config: &config, schedule: schedule, clusters: datasetManager.AddCopyingToWriters(clusters),
		store: s, solve: solver.Solve, cycles: cycle.NewLog(s), datasets: datasetManager,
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
	p.datasets.Stop()
	err := p.tracker.SaveForecast(ctx)
	if errors.Is(err, store.ErrDeposed) {
		err = nil // Only the leader may save. The next leader learns the run times again from the accounting.
	}
	return errors.Join(err, p.store.Close())
}
