package tracking

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dayahead/internal/forecast"
	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/store"
)

// jobHistory is the forecasts of run times and of starts, with a record of how much of each cluster's accounting they
// have learned from.
type jobHistory struct {
	forecast forecast.Model
	starts   Forecasters
	// learnedUntil gives, by cluster, the time up to which ended jobs are learned. It is nil before load.
	learnedUntil map[string]time.Time
	// misses counts, by cluster, the reads in a row that brought nothing from accounting.
	misses map[string]int
	// savedAt is when saveIfDue last stored the forecast. unsaved says that it may have changed since it was stored.
	savedAt time.Time
	unsaved bool
}

// load fetches the forecast from the store, unless an earlier call has. If the stored one is damaged, load returns a
// warning, and the forecast is learned again from accounting.
func (h *jobHistory) load(ctx context.Context, s *store.Store) (warnings []string, err error) {
	if h.learnedUntil != nil {
		return nil, nil
	}
	saved, err := s.Forecast(ctx)
	if err != nil {
		return nil, err
	}
	h.learnedUntil = map[string]time.Time{}
	h.misses = map[string]int{}
	if saved.Model == nil {
		return nil, nil
	}
	if err := h.forecast.UnmarshalBinary(saved.Model); err != nil {
		return []string{err.Error()}, nil //nolint:nilerr // A damaged forecast is a warning, and must not stop planning.
	}
	if saved.Starts != nil {
		if err := h.starts.decode(saved.Starts); err != nil {
			return []string{err.Error()}, nil //nolint:nilerr // As above.
		}
	}
	// A cluster whose starts have not been forecast yet has its accounting read again. The run times learn no job twice.
	for cluster, until := range saved.Until {
		if h.starts.For(cluster).KnowsPast() {
			h.learnedUntil[cluster] = until
		}
	}
	return nil, nil
}

// since returns the time from which the forecast needs a cluster's ended jobs: where it last left off, but at most longest
// ago. Each read that brought nothing from accounting halves that span, down to leastHistory, in case the query was too large
// to be answered in time: 14 days, then 7, then 3.5.
func (h *jobHistory) since(cluster string, now time.Time, longest time.Duration) time.Time {
	since := now.Add(-max(longest>>h.misses[cluster], min(longest, leastHistory)))
	if learnedUntil := h.learnedUntil[cluster]; learnedUntil.After(since) && !learnedUntil.After(now) {
		return learnedUntil
	}
	return since
}

// recordRead records a read that asked for ended jobs. It advances learnedUntil only if the jobs show that the cluster's
// accounting answered, so that the jobs that end during an outage of accounting are asked for again.
func (h *jobHistory) recordRead(cluster string, now time.Time, jobs []model.Observed) {
	h.unsaved = true
	for i := range jobs {
		// A scheduler lists recently ended jobs by itself, so only an older one shows that accounting answered.
		if observed.EndedBefore(&jobs[i], now.Add(-accountedAfter)) {
			h.learnedUntil[cluster] = now
			h.misses[cluster] = 0
			return
		}
	}
	h.misses[cluster]++
}

// saveIfDue stores the forecast at most once in saveForecastEvery. After a failure, the next call tries again.
func (h *jobHistory) saveIfDue(ctx context.Context, s *store.Store, now time.Time) error {
	if !h.unsaved || now.Sub(h.savedAt).Abs() < saveForecastEvery {
		return nil
	}
	err := h.save(ctx, s)
	if err == nil {
		h.savedAt = now
	}
	return err
}

// save stores the forecast, unless it has not changed or the store ends with the process.
func (h *jobHistory) save(ctx context.Context, s *store.Store) error {
	if !h.unsaved || !s.IsPersistent() {
		return nil
	}
	runTimes, errRunTimes := h.forecast.MarshalBinary()
	starts, errStarts := h.starts.encode()
	err := errors.Join(errRunTimes, errStarts)
	if err == nil {
		err = s.PutForecast(ctx, store.Forecast{Model: runTimes, Starts: starts, Until: h.learnedUntil})
	}
	if err != nil {
		return fmt.Errorf("saving the forecast: %w", err)
	}
	h.unsaved = false
	return nil
}
