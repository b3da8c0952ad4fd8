package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// ErrNoCycle says that the store has no such cycle.
var ErrNoCycle = errors.New("no such cycle")

// Cycle is the stored record of one cycle: five JSON documents, of which all but Summary may be missing.
type Cycle struct {
	ID                                         int64
	Summary, States, Snapshot, Plan, Forecasts []byte
}

// AddCycle stores a cycle under a new ID, which is higher than all earlier ones. It then drops old cycles.
// The newest stay, as many as keep says, and so does the last one that has a plan.
func (s *Store) AddCycle(ctx context.Context, c Cycle, keep int) (id int64, err error) {
	states, snapshot, plan, forecasts := s.compress(c.States), s.compress(c.Snapshot), s.compress(c.Plan), s.compress(c.Forecasts)
	s.room.cycleBytes.Store(int64(len(states) + len(snapshot) + len(plan) + len(forecasts)))
	err = s.transactAsLeader(ctx, func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx,
			`INSERT INTO cycles (planned, summary, states, snapshot, plan) VALUES ($1, $2, $3, $4, $5) RETURNING id`,
			plan != nil, string(c.Summary), states, snapshot, plan).Scan(&id)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM cycles WHERE id IN (SELECT id FROM cycles
			WHERE id <= (SELECT id FROM cycles ORDER BY id DESC LIMIT 1 OFFSET $1)
			AND id <> (SELECT COALESCE(MAX(id), 0) FROM cycles WHERE planned) ORDER BY id LIMIT $2)`, keep, maxCyclesDropped)
		if err != nil || forecasts == nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM cycle_forecasts WHERE cycle NOT IN (SELECT id FROM cycles)`); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO cycle_forecasts (cycle, forecasts) VALUES ($1, $2)`, id, forecasts)
		return err
	})
	if err != nil {
		return 0, err
	}
	s.landmarks.note(lastRows{cycle: id})
	if s.postgres == nil && s.IsPersistent() {
		// Move the cycle from SQLite's write-ahead log to its main file. While the log has the last rows, they hide that the
		// file was overwritten. If this fails, they stay in the log.
		_, _ = s.db.ExecContext(s.queryContext(ctx), `PRAGMA wal_checkpoint(PASSIVE)`)
	}
	return id, nil
}

// Cycle returns the cycle with an ID, or ErrNoCycle.
func (s *Store) Cycle(ctx context.Context, id int64) (Cycle, error) {
	return s.lastWhere(ctx, "id = $1", id)
}

// LastCycle returns the last cycle, or if planned is set the last that has a plan. It returns ErrNoCycle if there is none.
func (s *Store) LastCycle(ctx context.Context, planned bool) (Cycle, error) {
	return s.lastWhere(ctx, "planned OR NOT $1", planned)
}

func (s *Store) lastWhere(ctx context.Context, condition string, arg any) (Cycle, error) {
	var c Cycle
	err := s.db.QueryRowContext(s.queryContext(ctx),
		`SELECT id, summary, states, snapshot, plan, forecasts FROM cycles LEFT JOIN cycle_forecasts ON cycle = id
		WHERE `+condition+` ORDER BY id DESC LIMIT 1`, arg).
		Scan(&c.ID, &c.Summary, &c.States, &c.Snapshot, &c.Plan, &c.Forecasts)
	if errors.Is(err, sql.ErrNoRows) {
		return Cycle{}, ErrNoCycle
	} else if err != nil {
		return Cycle{}, s.wrap(err)
	}
	for _, document := range []*[]byte{&c.States, &c.Snapshot, &c.Plan, &c.Forecasts} {
		if *document, err = decompress(*document); err != nil {
			return Cycle{}, s.wrap(fmt.Errorf("cycle %d is damaged: %w", c.ID, err))
		}
	}
	return c, nil
}

// Summaries returns the ID and Summary of the last cycles, newest first.
func (s *Store) Summaries(ctx context.Context, limit int) ([]Cycle, error) {
	var cycles []Cycle
	err := s.forEachRow(ctx, func(rows *sql.Rows) error {
		var c Cycle
		err := rows.Scan(&c.ID, &c.Summary)
		cycles = append(cycles, c)
		return err
	}, `SELECT id, summary FROM cycles ORDER BY id DESC LIMIT $1`, limit)
	return cycles, err
}
