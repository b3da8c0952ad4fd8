// Package planner runs the cycle: it reads the clusters, makes a snapshot, has it solved, checks the
// plan and stores all three.
package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/robfig/cron/v3"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/copier"
	"dayahead/planner/internal/harm"
	"dayahead/planner/internal/store"
	"dayahead/solver"
)

// Locations of the store.
const (
	DefaultStore = "dayahead.db"
	InMemory     = store.InMemory
)

// Reader reports the state of one cluster, with the jobs that ended since a time. A zero time needs
// none of those. It fails unless it could read all else. The planner keeps the state, so the reader
// must not change it afterwards.
type Reader interface {
	Read(ctx context.Context, endedSince time.Time) (model.State, error)
}

// Cluster is a reader with the name that it goes by, which replaces the one in its states.
type Cluster struct {
	Name   string
	Reader Reader
	// Writer is nil for a cluster that is only watched.
	Writer Writer
	// Modes says how each kind of action is taken. One that it leaves out is not taken. Nil makes all autonomous.
	Modes map[model.ActionKind]Mode
	// Unproven, if set, reports whether a kind of action has yet to be shown to work. Until then it is only advised.
	Unproven func(model.ActionKind) bool
	// Guard is nil for a cluster that needs none.
	Guard Guard
	// Meter is nil for a cluster whose GPUs are not monitored.
	Meter Meter
}

// Planner runs cycles and keeps them. It is safe for concurrent use.
type Planner struct {
	config   Config
	schedule cron.Schedule
	clusters []Cluster
	store    *store.Store
	copier   *copier.Copier
	solve    func(context.Context, model.Snapshot, solver.Options) (model.Plan, error)

	// latest and planned are the last cycle that this planner ran, and the last with a plan.
	latest, planned atomic.Pointer[Cycle]
	// fitted is the last tick that changed the plan.
	fitted atomic.Pointer[Cycle]
	shares atomic.Pointer[Shares]

	// stepping is held throughout a Step, and guards the rest.
	stepping sync.Mutex
	// term is the last in which this planner led, and revision that of the last tick that it fetched as a follower.
	term, revision int64
	workings
}

// workings are all that one step leaves to the next. What of it must outlive the process is also in the
// store, and is loaded when it is first needed.
type workings struct {
	// last and next are when the last cycle was and the next is, and given is the time of the last Step or Undo, as it came.
	last, next, given time.Time
	// retry is how soon a planner that steers tries again for its first plan.
	retry time.Duration
	// began is when this step did, by the machine's clock. overtaken marks the clusters whose dead-man switch fell due during one.
	began     time.Time
	overtaken map[string]bool
	// readAt gives, by cluster, when it was last read.
	readAt     map[string]time.Time
	identities identities
	memory     memory
	// books is nil until the first cycle has fetched them.
	books *budget.Books

	whereabouts whereabouts
	// standing is nil until this planner has made a plan, and maker is that of its snapshot.
	standing *standingPlan
	maker    *Maker
	// recalled is the last stored cycle with a plan, until there is a standing one.
	recalled *Cycle
	pauses   pauses
	saved    savedWork
	spending spending
	// ended holds, by cluster, the ended jobs that the forecast has yet to learn.
	ended    map[string][]model.Observed
	nextTick time.Time
	// held is the GPUs that all but short jobs had at the last tick.
	held int

	ledger   ledger
	counsel  counsel
	refusals refusals
	// watches look for harm, by cluster.
	watches map[string]*harm.Watch
	// doubts says, by cluster, why this step must not write to it.
	doubts map[string]error
	// silent has the clusters that stopped answering in this step, and stalls those that had before.
	silent map[string]error
	stalls map[string]*stall
	// calls counts those made of writers and guards since the last cycle.
	calls int
}

func newWorkings() workings {
	return workings{
		readAt: map[string]time.Time{}, pauses: pauses{}, saved: savedWork{}, overtaken: map[string]bool{},
		refusals: refusals{}, ended: map[string][]model.Observed{}, silent: map[string]error{}, stalls: map[string]*stall{},
		watches: map[string]*harm.Watch{},
	}
}

// New opens the store, which is the path of a SQLite file (DefaultStore if empty), InMemory or a
// postgres:// URL. A planner without clusters can only look at stored cycles.
func New(ctx context.Context, config Config, storeURL string, clusters ...Cluster) (*Planner, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	schedule, err := parseSchedule(config.Schedule)
	if err != nil {
		return nil, err
	}
	if err := checkClusterNames(namesOf(clusters)); err != nil {
		return nil, err
	}
	config.Tick = min(config.Tick, config.Policy.Slot) // What is planned for a slot is carried out within it.
	s, err := store.Open(ctx, cmp.Or(storeURL, DefaultStore))
	if err != nil {
		return nil, err
	}
	p := &Planner{config: config, schedule: schedule, clusters: clusters, store: s, solve: solver.Solve, workings: newWorkings()}
	p.copier, p.clusters = copier.New(config.Copy, config.Datasets, s), p.withCopies(clusters)
	return p, nil
}

func namesOf(clusters []Cluster) []string {
	names := make([]string, len(clusters))
	for i, c := range clusters {
		names[i] = c.Name
	}
	return names
}

func checkClusterNames(names []string) error {
	seen := map[string]bool{}
	for _, name := range names {
		if len(names) > 1 && (name == "" || seen[name] || strings.Contains(name, "/")) {
			return fmt.Errorf("cluster %q: each cluster needs a name of its own, without a slash", name)
		}
		seen[name] = true
	}
	return nil
}

// Close saves the forecast and releases the store, once a cycle under way has ended.
func (p *Planner) Close() error {
	p.stepping.Lock()
	defer p.stepping.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	p.copier.Stop()
	err := p.memory.save(ctx, p.store)
	if errors.Is(err, store.ErrDeposed) {
		err = nil // The next leader learns it again from the accounting.
	}
	return errors.Join(err, p.store.Close())
}
