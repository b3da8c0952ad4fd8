package store

import (
	"context"
	"database/sql"
	"time"
)

// Forecast is what has been learned of run times and of starts.
type Forecast struct {
	// Model is the saved form of a forecast.Model, or nil if none is stored.
	Model []byte
	// Starts is the saved form of the forecasters of starts, or nil if none is stored.
	Starts []byte
	// Until gives, by cluster, the time up to which the model has learned the ended jobs, in whole seconds.
	Until map[string]time.Time
}

// Forecast returns the stored forecast.
func (s *Store) Forecast(ctx context.Context) (Forecast, error) {
	f := Forecast{Until: map[string]time.Time{}}
	if err := s.forEachRow(ctx, func(rows *sql.Rows) error { return rows.Scan(&f.Model) }, `SELECT model FROM forecast`); err != nil {
		return Forecast{}, err
	}
	if err := s.forEachRow(ctx, func(rows *sql.Rows) error { return rows.Scan(&f.Starts) }, `SELECT learned FROM starts`); err != nil {
		return Forecast{}, err
	}
	err := s.forEachRow(ctx, func(rows *sql.Rows) error {
		var cluster string
		var until int64
		err := rows.Scan(&cluster, &until)
		f.Until[cluster] = time.Unix(until, 0).UTC()
		return err
	}, `SELECT cluster, until FROM learned`)
	return f, err
}

// PutForecast replaces the stored forecast.
func (s *Store) PutForecast(ctx context.Context, f Forecast) error {
	return s.transactAsLeader(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO forecast (id, model) VALUES (1, $1)
			ON CONFLICT (id) DO UPDATE SET model = excluded.model`, f.Model)
		if err == nil && f.Starts != nil {
			_, err = tx.ExecContext(ctx, `INSERT INTO starts (id, learned) VALUES (1, $1)
				ON CONFLICT (id) DO UPDATE SET learned = excluded.learned`, f.Starts)
		}
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM learned`); err != nil {
			return err
		}
		for cluster, until := range f.Until {
			if _, err := tx.ExecContext(ctx, `INSERT INTO learned (cluster, until) VALUES ($1, $2)`, withoutInvalidBytes(cluster), until.Unix()); err != nil {
				return err
			}
		}
		return nil
	})
}
