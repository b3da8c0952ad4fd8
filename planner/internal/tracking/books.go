package tracking

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/store"
	"dayahead/planner/internal/teams"
)

// storedBooks is the JSON document that the store keeps: the books of the teams' GPU-hours, and the last cycle's report on
// them.
type storedBooks struct {
	Books  *budget.Books `json:"books"`
	Shares *teams.Shares `json:"shares"`
}

// loadBooks fetches the teams' books from the store, unless an earlier call has. If they are damaged, it returns a warning
// and starts with empty books, which the next read fills from the clusters' accounting.
func (t *Tracker) loadBooks(ctx context.Context) (warnings []string, err error) {
	if t.books != nil {
		return nil, nil
	}
	document, err := t.store.Books(ctx)
	if err != nil {
		return nil, err
	}
	stored := storedBooks{Books: new(budget.Books)}
	if document != nil {
		if err := json.Unmarshal(document, &stored); err != nil || stored.Books == nil {
			t.books = new(budget.Books)
			return []string{fmt.Sprintf("the teams' use is counted afresh, since what was stored is damaged: %v", err)}, nil
		}
	}
	t.books = stored.Books
	return nil, nil
}

// booksSince returns the time from which the books need a cluster's ended jobs: the time up to which they have counted all
// of them, but no further back than sharing.window or history.
func (t *Tracker) booksSince(cluster string, now time.Time) time.Time {
	since := now.Add(-time.Duration(min(t.config.Sharing.Window, t.config.History)))
	if countedUntil := time.Unix(t.books.Clusters[cluster].Closed, 0); countedUntil.After(since) {
		return countedUntil
	}
	return since
}

// RecordCharges tells the books which jobs a plan charges to their teams, and which run free.
func (t *Tracker) RecordCharges(charges teams.Charges) {
	t.learning.Lock()
	defer t.learning.Unlock()
	charges.Record(t.books)
}

// SaveBooks stores the books together with a cycle's report on the teams. It does nothing if the store ends with the
// process.
func (t *Tracker) SaveBooks(ctx context.Context, report *teams.Shares) error {
	if !t.store.IsPersistent() {
		return nil
	}
	document, err := json.Marshal(storedBooks{t.books, report})
	if err != nil {
		return fmt.Errorf("saving the teams' use: %w", err)
	}
	return t.store.PutBooks(ctx, document)
}

// StoredShares returns the last report on the teams that was stored. It fails with [store.ErrNoCycle] before there is one.
func StoredShares(ctx context.Context, s *store.Store) (*teams.Shares, error) {
	document, err := s.Books(ctx)
	if err != nil {
		return nil, err
	}
	var stored storedBooks
	if document != nil {
		if err := json.Unmarshal(document, &stored); err != nil {
			return nil, fmt.Errorf("the stored use of the teams is damaged: %w", err)
		}
	}
	if stored.Shares == nil {
		return nil, store.ErrNoCycle
	}
	return stored.Shares, nil
}
