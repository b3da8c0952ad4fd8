package store

import (
	"context"
	"database/sql"
)

// Expense identifies one rented run or one pause that counts against a spending limit. At is in seconds since 1970.
type Expense struct {
	Kind, Cluster, Job string
	At                 int64
}

// Spending returns the amount of each expense: money for a rented run, and GPUs for a pause.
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
				e.Kind, cleanText(e.Cluster), cleanText(e.Job), e.At, amount)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
