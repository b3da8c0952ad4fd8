package store

import (
	"context"
	"database/sql"
)

// PutReplan stores the result of the last replan, so that followers have the current plan and not only the last cycle's.
// It does nothing, and does not call encode, unless a follower stands by. The table fitted holds the one replan.
func (s *Store) PutReplan(ctx context.Context, encode func() ([]byte, error)) error {
	if t := s.election.term.Load(); t == nil || !t.HasStandby() {
		return nil
	}
	document, err := encode()
	if err != nil {
		return err
	}
	return s.execAsLeader(ctx, `INSERT INTO fitted (id, revision, document) VALUES (1, 1, $1)
		ON CONFLICT (id) DO UPDATE SET revision = fitted.revision + 1, document = excluded.document`, s.compress(document))
}

// Replan returns the document that PutReplan last stored, and its revision. The document is nil if there is none,
// or if its revision is knownRevision, the one that the caller already has.
func (s *Store) Replan(ctx context.Context, knownRevision int64) (document []byte, revision int64, err error) {
	scan := func(rows *sql.Rows) error { return rows.Scan(&revision, &document) }
	if err := s.forEachRow(ctx, scan, `SELECT revision, document FROM fitted WHERE revision <> $1`, knownRevision); err != nil || document == nil {
		return nil, knownRevision, err
	}
	document, err = decompress(document)
	return document, revision, s.wrap(err)
}
