package store

import (
	"context"
	"database/sql"
)

// PutFitted replaces the document of the last tick that changed the plan. It is stored only while a follower stands by.
func (s *Store) PutFitted(ctx context.Context, encode func() ([]byte, error)) error {
	if t := s.candidacy.term.Load(); t == nil || !t.Awaited() {
		return nil
	}
	document, err := encode()
	if err != nil {
		return err
	}
	return s.exec(ctx, `INSERT INTO fitted (id, revision, document) VALUES (1, 1, $1)
		ON CONFLICT (id) DO UPDATE SET revision = fitted.revision + 1, document = excluded.document`, s.pack(document))
}

// Fitted returns that document and its revision, or nil if there is none but the known one.
func (s *Store) Fitted(ctx context.Context, known int64) (document []byte, revision int64, err error) {
	scan := func(rows *sql.Rows) error { return rows.Scan(&revision, &document) }
	if err := s.each(ctx, scan, `SELECT revision, document FROM fitted WHERE revision <> $1`, known); err != nil || document == nil {
		return nil, known, err
	}
	document, err = unpack(document)
	return document, revision, s.wrap(err)
}
