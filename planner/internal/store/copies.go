package store

import (
	"context"
	"database/sql"
	"time"
)

// CopyState is how far a copy has come.
type CopyState string

// The states of a copy.
const (
	CopyQueued  CopyState = "queued"
	CopyRunning CopyState = "running"
	CopyDone    CopyState = "done"
	CopyFailed  CopyState = "failed"
)

// Copy is the state of the copying of one dataset to one site.
type Copy struct {
	Dataset, Site string
	State         CopyState
	// Since is when the copy came into its state. For a queued copy, it is when the next attempt may begin.
	Since time.Time
	// Failures counts the attempts that failed, and Cause is why the last did.
	Failures int
	Cause    string
}

// Copies returns all copies, oldest first.
func (s *Store) Copies(ctx context.Context) ([]Copy, error) {
	var copies []Copy
	err := s.forEachRow(ctx, func(rows *sql.Rows) error {
		var c Copy
		var since int64
		err := rows.Scan(&c.Dataset, &c.Site, &c.State, &since, &c.Failures, &c.Cause)
		c.Since = time.Unix(since, 0).UTC()
		copies = append(copies, c)
		return err
	}, `SELECT dataset, site, state, since, failures, cause FROM copies ORDER BY since, dataset, site`)
	return copies, err
}

// PutCopy adds or replaces a copy.
func (s *Store) PutCopy(ctx context.Context, c Copy) error {
	return s.execAsLeader(ctx, `INSERT INTO copies (dataset, site, state, since, failures, cause)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (dataset, site) DO UPDATE SET
		state = excluded.state, since = excluded.since, failures = excluded.failures, cause = excluded.cause`,
		c.Dataset, c.Site, string(c.State), c.Since.Unix(), c.Failures, withoutInvalidBytes(c.Cause))
}
