// Package tracking remembers from one read to the next what no single read shows: how long jobs run, what each team
// has used, which jobs Dayahead has paused, and what it has spent. Start at [Tracker.Update].
package tracking

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/forecast"
	"dayahead/planner/internal/journal"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/store"
	"dayahead/planner/internal/teams"
	"dayahead/planner/internal/times"
)

// Tracker remembers what the reads have shown over time. One goroutine calls its methods; others may use its [Facts].
type Tracker struct {
	config *settings.Config
	store  *store.Store

	// learning is held to change the forecast or the books, which Facts share.
	learning sync.RWMutex
	memory   memory
	// books is nil before Load.
	books *budget.Books

	identities identities
	pauses     Pauses
	saved      savedWork
	spending   spending

	// readAt gives, by cluster, when it was last read with its ended jobs.
	readAt map[string]time.Time
	// ended has, by cluster, the ended jobs that Update has yet to learn from. It has an entry after each read with ended jobs.
	ended map[string][]model.Observed
}

// Facts is what a snapshot needs to know beside the clusters' states.
type Facts struct {
	// Forecast and Books are the tracker's own. Any goroutine but the tracker's must hold Reading while it uses them.
	Forecast *forecast.Model
	Books    *budget.Books
	Reading  sync.Locker

	Pauses Pauses
	// Spent is what Dayahead's actions have used of the spending limits.
	Spent Spent
}

// New returns a tracker that knows nothing until Load.
func New(config *settings.Config, s *store.Store) *Tracker {
	return &Tracker{
		config: config, store: s, pauses: Pauses{}, saved: savedWork{},
		readAt: map[string]time.Time{}, ended: map[string][]model.Observed{},
	}
}

// Load fetches what is stored, unless an earlier call has. What is damaged is begun afresh, with a warning.
func (t *Tracker) Load(ctx context.Context) (warnings []string, err error) {
	if err := t.identities.load(ctx, t.store); err != nil {
		return nil, err
	}
	ofForecast, err := t.memory.load(ctx, t.store)
	if err != nil {
		return nil, err
	}
	ofBooks, err := t.loadBooks(ctx)
	return append(ofForecast, ofBooks...), err
}

// AssumeRead tells the tracker of a read that an earlier process made.
func (t *Tracker) AssumeRead(cluster string, at time.Time) {
	if _, known := t.readAt[cluster]; !known {
		t.readAt[cluster] = at
	}
}

// EndedSince returns from when on the next read of a cluster should include the ended jobs.
func (t *Tracker) EndedSince(cluster string, now time.Time) time.Time {
	forForecast := t.memory.since(cluster, now, time.Duration(t.config.History))
	return times.Earliest(forForecast, t.lastRead(cluster, now), t.booksSince(cluster, now))
}

// lastRead is now for a cluster that has not been read, and after the clock was set back.
func (t *Tracker) lastRead(cluster string, now time.Time) time.Time {
	if last, known := t.readAt[cluster]; known && last.Before(now) {
		return last
	}
	return now
}

// NoteRead takes a state that was just read, and adds what its scheduler forgets at a requeue: each job's first
// submission, and the work that it saved. It takes out the jobs that ended before the previous read, and keeps them for Update.
func (t *Tracker) NoteRead(state *model.State, now time.Time, withEnded bool) {
	cluster, jobs := state.Cluster, state.Jobs
	if withEnded {
		t.memory.note(cluster, now, jobs)
		jobs, t.ended[cluster] = splitPast(jobs, t.lastRead(cluster, now))
		t.readAt[cluster] = now
	}
	state.Jobs = t.identities.restore(cluster, jobs, now)
	t.saved.restore(state.Jobs, t.pauses)
}

// splitPast sets apart the jobs that ended before a time. It does not change the list.
func splitPast(jobs []model.Observed, t time.Time) (present, past []model.Observed) {
	for i := range jobs {
		if observed.EndedBefore(&jobs[i], t) {
			past = append(past, jobs[i])
		}
	}
	if past == nil {
		return jobs, nil
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(o model.Observed) bool { return observed.EndedBefore(&o, t) }), past
}

// Update learns from a fleet's jobs, and returns the facts for its snapshot.
func (t *Tracker) Update(ctx context.Context, f *fleet.Fleet) (Facts, error) {
	if err := t.trackSpending(ctx, f); err != nil {
		return Facts{}, err
	}
	t.learning.Lock()
	defer t.learning.Unlock()
	Learn(&t.memory.model, f, t.ended)
	teams.Record(t.books, &t.config.Sharing, f, t.ended)
	for _, c := range f.Clusters {
		delete(t.ended, c.Cluster)
		t.pauses.forget(c.State)
	}
	return t.facts(), nil
}

func (t *Tracker) facts() Facts {
	return Facts{&t.memory.model, t.books, t.learning.RLocker(), maps.Clone(t.pauses), t.spending.total()}
}

// StoredFacts returns the facts as the store has them, for a replica that does not read the clusters. It changes nothing.
func StoredFacts(ctx context.Context, config *settings.Config, s *store.Store) (Facts, error) {
	t := New(config, s)
	if _, err := t.Load(ctx); err != nil {
		return Facts{}, err
	}
	t.books.Open(time.Duration(config.Sharing.Window))
	writes, err := s.LiveWrites(ctx)
	if err != nil {
		return Facts{}, err
	}
	for _, w := range writes {
		if w.Kind == model.ActionPause && journal.Outcome(w.Outcome) != journal.Harm {
			t.pauses.Add(w.Job, w.At, w.Benefits)
		}
	}
	t.spending, err = s.Spending(ctx)
	return t.facts(), err
}

// Pauses returns the signals so far. The tracker goes on changing them.
func (t *Tracker) Pauses() Pauses { return t.pauses }

// NoteSavedWork records how much work a job had done when it was signalled. The fleet has the job still running.
func (t *Tracker) NoteSavedWork(f *fleet.Fleet, id model.JobID, at time.Time) {
	t.saved.note(f, id, at, time.Duration(t.config.Policy.Pause.Restart))
}

// SaveAfterCycle stores the jobs' identities, and the forecast if that was long ago.
func (t *Tracker) SaveAfterCycle(ctx context.Context, now time.Time) error {
	return cmp.Or(t.identities.save(ctx, t.store, now), t.memory.saveIfDue(ctx, t.store, now))
}

// SaveForecast stores the forecast, if it has learned anything since it last was.
func (t *Tracker) SaveForecast(ctx context.Context) error { return t.memory.save(ctx, t.store) }
