// Package tracking remembers from one read to the next what no single read shows: how long jobs run, what each team has
// used, which jobs Dayahead has paused, which the scheduler does not start as planned, and what it has spent.
//
// Call [Tracker.Load] first. At each read, [Tracker.EndedSince] says how much history to ask for, [Tracker.NoteRead] takes
// each cluster's state, and [Tracker.Update] returns the [Facts] for the snapshot.
package tracking

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"dayahead/internal/forecast"
	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/fleet"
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

	// learning guards the forecast and the books. The tracker locks it to change them, and [Facts.Reading] is its read lock.
	learning sync.RWMutex
	// history has the forecast of run times.
	history jobHistory
	// books is nil before Load.
	books *budget.Books

	// identities remembers when each job was first submitted.
	identities identities
	pauses     Pauses
	// savedWork has the work that paused jobs saved in their checkpoints.
	savedWork savedWork
	spending  spending
	stalls    Stalls

	// endsSeenUntil gives, by cluster, the time before which its last read with ended jobs showed every end.
	endsSeenUntil map[string]time.Time
	// ended has, by cluster, the ended jobs that Update has yet to learn from. It has an entry after each read with ended jobs.
	ended map[string][]model.Observed
	// past has those jobs once Update has learned from them, until TakePast or the next Update.
	past map[string][]model.Observed
}

// Facts is what a snapshot needs to know beside the clusters' states.
type Facts struct {
	// Forecast and Books are not copies: the tracker goes on changing them. Any goroutine other than the tracker's must lock
	// Reading while it uses them.
	Forecast *forecast.Model
	Books    *budget.Books
	Reading  sync.Locker
	// Starts has the forecasters of starts, which have locks of their own.
	Starts *Forecasters

	// Pauses is a copy of the tracker's record of the jobs that Dayahead has paused.
	Pauses Pauses
	// Stalls is a copy of its record of the jobs that the scheduler does not start as planned.
	Stalls Stalls
	// Spent is what Dayahead's actions have used of the spending limits.
	Spent Spent
}

// New returns a tracker that knows nothing until Load.
func New(config *settings.Config, s *store.Store) *Tracker {
	return &Tracker{
		config: config, store: s, pauses: Pauses{}, savedWork: savedWork{}, stalls: Stalls{},
		endsSeenUntil: map[string]time.Time{}, ended: map[string][]model.Observed{},
	}
}

// Load fetches the jobs' identities, the forecast and the books from the store, unless an earlier call has. A damaged
// forecast or damaged books are started afresh, with a warning.
func (t *Tracker) Load(ctx context.Context) (warnings []string, err error) {
	if err := t.identities.load(ctx, t.store); err != nil {
		return nil, err
	}
	forecastWarnings, err := t.history.load(ctx, t.store)
	if err != nil {
		return nil, err
	}
	booksWarnings, err := t.loadBooks(ctx)
	return append(forecastWarnings, booksWarnings...), err
}

// AssumeRead tells the tracker when an earlier process last read a cluster, so that the next read includes the jobs that
// have ended since. It has no effect once the tracker knows of a read of that cluster.
func (t *Tracker) AssumeRead(cluster string, at time.Time) {
	if _, known := t.endsSeenUntil[cluster]; !known {
		t.endsSeenUntil[cluster] = times.WholeSecond(at)
	}
}

// EndedSince returns how far back the next read of a cluster should ask for ended jobs. That is the earliest of the times
// that the cycle, the forecast and the books need.
func (t *Tracker) EndedSince(cluster string, now time.Time) time.Time {
	forForecast := t.history.since(cluster, now, time.Duration(t.config.History))
	return times.Earliest(forForecast, t.newEndsSince(cluster, now), t.booksSince(cluster, now))
}

// newEndsSince returns the time from which a cluster's ended jobs are new to the cycles. It returns now if the cluster was
// never read with its ended jobs, or if the clock has been set back since.
func (t *Tracker) newEndsSince(cluster string, now time.Time) time.Time {
	if last, known := t.endsSeenUntil[cluster]; known && last.Before(now) {
		return last
	}
	return now
}

// endsShownUntil returns the time before which a read shows every end. That is a little before the read: schedulers record
// whole seconds, and a job that is still stopping has its end in the past.
func endsShownUntil(jobs []model.Observed, readAt time.Time) time.Time {
	until := times.WholeSecond(readAt)
	for i := range jobs {
		if o := &jobs[i]; o.Phase == model.PhaseStopping && o.Ended.After(readAt.Add(-longestStop)) {
			until = times.Earliest(until, o.Ended)
		}
	}
	return until
}

// NoteRead completes a state that was just read with what its scheduler forgets at a requeue: each job's first submit time,
// and its saved work. withEnded says that the read asked for ended jobs. The jobs that ended before the previous such read
// are then moved out of the state, and kept for Update to learn from.
func (t *Tracker) NoteRead(state *model.State, now time.Time, withEnded bool) {
	cluster := state.Cluster
	jobs := state.Jobs
	if withEnded {
		t.history.recordRead(cluster, now, jobs)
		jobs, t.ended[cluster] = splitEndedBefore(jobs, t.newEndsSince(cluster, now))
		t.endsSeenUntil[cluster] = endsShownUntil(jobs, now)
	}
	state.Jobs = t.identities.restore(cluster, jobs, now)
	t.followPausedJobs(state.Jobs)
	t.savedWork.restore(state.Jobs, t.pauses)
}

// followPausedJobs moves what is known of a paused job to the cluster that now lists it, if that is another of its federation.
func (t *Tracker) followPausedJobs(jobs []model.Observed) {
	for i := range jobs {
		o := &jobs[i]
		key := observed.KeyOf(o.ID)
		if !o.Federated || o.Restarts == 0 || o.Phase == model.PhaseEnded || t.pauses.WasEverPaused(o) {
			continue
		}
		for before, signal := range t.pauses {
			if !key.SameJobElsewhere(before) {
				continue
			}
			t.pauses[key] = signal
			delete(t.pauses, before)
			if saved, known := t.savedWork[before]; known {
				t.savedWork[key] = saved
			}
			break
		}
	}
}

// splitEndedBefore returns the jobs that ended before t as past, and all others as present. It does not change jobs.
func splitEndedBefore(jobs []model.Observed, t time.Time) (present, past []model.Observed) {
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

// Update adds a fleet's jobs to the spending, the forecast and the books, and returns the facts for the fleet's snapshot.
func (t *Tracker) Update(ctx context.Context, f *fleet.Fleet) (Facts, error) {
	if err := t.trackSpending(ctx, f); err != nil {
		return Facts{}, err
	}
	t.learning.Lock()
	defer t.learning.Unlock()
	Learn(&t.history.forecast, f, t.ended)
	teams.Record(t.books, &t.config.Sharing, f, t.ended)
	t.past = maps.Clone(t.ended)
	for _, c := range f.Clusters {
		delete(t.ended, c.Cluster)
		t.pauses.dropEnded(c.State)
	}
	t.stalls.update(f, settings.StartTimeout(t.config))
	return t.facts(), nil
}

// TakePast returns, once, the ended jobs that the last Update learned from and that are in no state. They go by cluster.
func (t *Tracker) TakePast() map[string][]model.Observed {
	past := t.past
	t.past = nil
	return past
}

func (t *Tracker) facts() Facts {
	return Facts{&t.history.forecast, t.books, t.learning.RLocker(), &t.history.starts, maps.Clone(t.pauses), maps.Clone(t.stalls), t.spending.total()}
}

// StoredFacts returns the facts as the store has them, for a replica that does not read the clusters. It changes nothing.
func StoredFacts(ctx context.Context, config *settings.Config, s *store.Store) (Facts, error) {
	t := New(config, s)
	// The warnings about damaged data are dropped, since the leader reports them.
	_, errForecast := t.history.load(ctx, s)
	_, errBooks := t.loadBooks(ctx)
	if err := errors.Join(errForecast, errBooks); err != nil {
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

// Pauses returns the tracker's own record of paused jobs, not a copy. The caller may add to it.
func (t *Tracker) Pauses() Pauses { return t.pauses }

// NoteSavedWork records how much work a job had done when it was sent the signal to pause.
// f must be from a read in which the job was still running.
func (t *Tracker) NoteSavedWork(f *fleet.Fleet, id model.JobID, at time.Time) {
	t.savedWork.record(f, id, at, time.Duration(t.config.Policy.Pause.Restart))
}

// SaveAfterCycle stores the jobs' identities, and the forecast if it was last stored an hour ago or more.
func (t *Tracker) SaveAfterCycle(ctx context.Context, now time.Time) error {
	return cmp.Or(t.identities.save(ctx, t.store, now), t.history.saveIfDue(ctx, t.store, now))
}

// SaveForecast stores the forecast now, unless it has not changed since it was last stored.
func (t *Tracker) SaveForecast(ctx context.Context) error { return t.history.save(ctx, t.store) }
