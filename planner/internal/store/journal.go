package store

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/model"
)

// Write is a row of the journal, the record of every change that Dayahead makes to a cluster. Times are kept in whole seconds.
type Write struct {
	ID   int64
	At   time.Time
	Job  model.JobID
	Kind model.ActionKind
	model.Change
	// Original is the field's value before the first of a series of writes: what an undo restores.
	Original string
	// Reason says why the write was made, and Benefits names the job that gains by it.
	Reason, Benefits string
	// ApprovedBy and Advice are the person who approved the write and the ID of that advice, if there was one.
	ApprovedBy string
	Advice     int64
	// Outcome says what became of the write, and Detail why.
	Outcome, Detail string
	// Live is set while the planner still needs the row, such as to take the write back. Prune drops no such row.
	Live bool
}

const writeColumns = `at, cluster, job, submitted, kind, object, field, old_value, new_value, original, once,
	reason, benefits, approved_by, advice, outcome, detail, live`

// PutWrites adds the rows that have no ID and gives them one. Of the others it saves Outcome, Detail and Live.
func (s *Store) PutWrites(ctx context.Context, writes []*Write) error {
	// Rows with the same result are updated in one statement.
	type result struct {
		outcome, detail string
		live            bool
	}
	var added []*Write
	idsByResult := map[result][]string{}
	for _, w := range writes {
		if w.ID != 0 {
			r := result{w.Outcome, w.Detail, w.Live}
			idsByResult[r] = append(idsByResult[r], strconv.FormatInt(w.ID, 10))
		} else {
			added = append(added, w)
		}
	}
	err := s.transactAsLeader(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for r, ids := range idsByResult {
			query := `UPDATE journal SET outcome = $1, detail = $2, live = $3 WHERE id IN (` + strings.Join(ids, ",") + `)`
			if _, err := tx.ExecContext(ctx, query, r.outcome, withoutInvalidBytes(r.detail), r.live); err != nil {
				return err
			}
		}
		return addWrites(ctx, tx, added)
	})
	for _, w := range added {
		if err != nil {
			w.ID = 0 // The transaction was rolled back, so the row is still to be added.
		}
		s.landmarks.note(lastRows{write: w.ID})
	}
	return err
}

func addWrites(ctx context.Context, tx *sql.Tx, writes []*Write) error {
	if len(writes) == 0 {
		return nil
	}
	add, err := tx.PrepareContext(ctx, `INSERT INTO journal (`+writeColumns+`)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18) RETURNING id`)
	if err != nil {
		return err
	}
	defer func() { _ = add.Close() }()
	for _, w := range writes {
		err := add.QueryRowContext(ctx, w.At.Unix(), withoutInvalidBytes(w.Job.Cluster), withoutInvalidBytes(w.Job.ID), w.Job.Submitted.Unix(), string(w.Kind),
			withoutInvalidBytes(w.Object), withoutInvalidBytes(w.Field), withoutInvalidBytes(w.Old), withoutInvalidBytes(w.New), withoutInvalidBytes(w.Original), w.Once,
			withoutInvalidBytes(w.Reason), withoutInvalidBytes(w.Benefits), withoutInvalidBytes(w.ApprovedBy), w.Advice, w.Outcome, withoutInvalidBytes(w.Detail), w.Live).Scan(&w.ID)
		if err != nil {
			return err
		}
	}
	return nil
}

// Writes returns the newest rows with an ID below before, newest first, up to limit.
func (s *Store) Writes(ctx context.Context, before int64, limit int) ([]*Write, error) {
	return s.WritesBetween(ctx, 0, before, limit)
}

// WritesBetween is Writes for only the rows with an ID above after.
func (s *Store) WritesBetween(ctx context.Context, after, before int64, limit int) ([]*Write, error) {
	return s.writesWhere(ctx, `id > $1 AND id < $2 ORDER BY id DESC LIMIT $3`, after, before, limit)
}

// LiveWrites returns the live rows, oldest first. It scans the journal.
func (s *Store) LiveWrites(ctx context.Context) ([]*Write, error) {
	writes, err := s.writesWhere(ctx, `live ORDER BY id DESC`)
	slices.Reverse(writes)
	return writes, err
}

func (s *Store) writesWhere(ctx context.Context, condition string, args ...any) ([]*Write, error) {
	var writes []*Write
	err := s.forEachRow(ctx, func(rows *sql.Rows) error {
		var w Write
		var at, submitted int64
		err := rows.Scan(&w.ID, &at, &w.Job.Cluster, &w.Job.ID, &submitted, &w.Kind, &w.Object, &w.Field, &w.Old, &w.New, &w.Original,
			&w.Once, &w.Reason, &w.Benefits, &w.ApprovedBy, &w.Advice, &w.Outcome, &w.Detail, &w.Live)
		w.At, w.Job.Submitted = time.Unix(at, 0).UTC(), time.Unix(submitted, 0).UTC()
		writes = append(writes, &w)
		return err
	}, `SELECT id, `+writeColumns+` FROM journal WHERE `+condition, args...)
	return writes, err
}

// Prune drops the writes and the advice from before a time, unless they are live. The last write
// stays, since it tells a planner whether another process has written.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	return s.transactAsLeader(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM journal WHERE NOT live AND at < $1 AND id < (SELECT MAX(id) FROM journal)`, before.Unix())
		if err == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM advice WHERE NOT live AND expires < $1`, before.Unix())
		}
		return err
	})
}
