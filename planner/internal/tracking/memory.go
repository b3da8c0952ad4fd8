package tracking

import (
	"context"
	"fmt"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/forecast"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/store"
)

const (
	// A scheduler lists ended jobs for some minutes by itself. One that ended accountedAfter ago
	// shows that its accounting has answered too.
	accountedAfter = 15 * time.Minute
	// leastHistory is what the stretch asked for may shrink to while accounting does not answer.
	leastHistory = 24 * time.Hour
	// saveEvery bounds what a crash makes the planner read again.
	saveEvery = time.Hour
)

// memory is the forecast, with how far it has followed each cluster's accounting.
type memory struct {
	model forecast.Model
	// until gives, by cluster, the time up to which ended jobs are learned. It is nil before load.
	until map[string]time.Time
	// misses counts, by cluster, the reads in a row that brought nothing from accounting.
	misses  map[string]int
	savedAt time.Time
	unsaved bool
}

// load starts afresh, with a warning, if what was saved is damaged.
func (m *memory) load(ctx context.Context, s *store.Store) (warnings []string, err error) {
	if m.until != nil {
		return nil, nil
	}
	saved, err := s.Forecast(ctx)
	if err != nil {
		return nil, err
	}
	m.until, m.misses = map[string]time.Time{}, map[string]int{}
	if saved.Model == nil {
		return nil, nil
	}
	if err := m.model.UnmarshalBinary(saved.Model); err != nil {
		return []string{err.Error()}, nil
	}
	m.until = saved.Until
	return nil, nil
}

// since returns from when on a cluster's ended jobs are wanted. Each miss halves the stretch, in
// case it was too much for the accounting to answer in time.
func (m *memory) since(cluster string, now time.Time, history time.Duration) time.Time {
	since := now.Add(-max(history>>m.misses[cluster], min(history, leastHistory)))
	if until := m.until[cluster]; until.After(since) && !until.After(now) {
		return until
	}
	return since
}

// note moves a cluster's time on only if its accounting has answered, so that an outage leaves no gap.
func (m *memory) note(cluster string, now time.Time, jobs []model.Observed) {
	m.unsaved = true
	for i := range jobs {
		if observed.EndedBefore(&jobs[i], now.Add(-accountedAfter)) {
			m.until[cluster], m.misses[cluster] = now, 0
			return
		}
	}
	m.misses[cluster]++
}

// saveIfDue saves at most every saveEvery. What fails is tried again the next time.
func (m *memory) saveIfDue(ctx context.Context, s *store.Store, now time.Time) error {
	if !m.unsaved || now.Sub(m.savedAt).Abs() < saveEvery {
		return nil
	}
	err := m.save(ctx, s)
	if err == nil {
		m.savedAt = now
	}
	return err
}

func (m *memory) save(ctx context.Context, s *store.Store) error {
	if !m.unsaved || !s.Lasts() {
		return nil
	}
	data, err := m.model.MarshalBinary()
	if err == nil {
		err = s.PutForecast(ctx, store.Forecast{Model: data, Until: m.until})
	}
	if err != nil {
		return fmt.Errorf("saving the forecast: %w", err)
	}
	m.unsaved = false
	return nil
}
