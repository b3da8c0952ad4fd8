package store

import (
	"context"
	"database/sql"
)

// Expense identifies one rented run or one pause that counts against a spending limit.
type Expense struct {
	// Kind is "rent" or "pause".
	Kind, Cluster, Job string
	// At is when the run was first seen, or the job was signalled, in seconds since 1970.
	At int64
}

// Spending returns the amount of each expense. That of a pause is the job's GPUs. That of a rented run is its rent up to
// its time limit, and once the run has ended, its real rent.
func (s *Store) Spending(ctx context.Context) (map[Expense]float64, error) {
	all := map[Expense]float64{}
	err := s.forEachRow(ctx, func(rows *sql.Rows) error {
		var e Expense
		var amount float64
		err := rows.Scan(&e.Kind, &e.Cluster, &e.Job, &e.At, &amount)
		all[e] = amount
		return err
	}, `SELECT kind, cluster, job, at, amount FROM spending`)
	return all, err
}

// PutSpending replaces all expenses.
func (s *Store) PutSpending(ctx context.Context, all map[Expense]float64) error {
	return s.transactAsLeader(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM spending`); err != nil {
			return err
		}
		for e, amount := range all {
			_, err := tx.ExecContext(ctx, `INSERT INTO spending (kind, cluster, job, at, amount) VALUES ($1, $2, $3, $4, $5)`,
				e.Kind, withoutInvalidBytes(e.Cluster), withoutInvalidBytes(e.Job), e.At, amount)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
