package store

import (
	"context"
	"database/sql"
)

// Books returns the stored record of the teams' GPU-hours, as JSON, or nil if there is none.
func (s *Store) Books(ctx context.Context) (books []byte, err error) {
	if err := s.forEachRow(ctx, func(rows *sql.Rows) error { return rows.Scan(&books) }, `SELECT books FROM books`); err != nil {
		return nil, err
	}
	// What cannot be decompressed is returned as it is. The caller finds it damaged, and begins again.
	if plain, err := decompress(books); err == nil {
		return plain, nil
	}
	return books, nil
}

// PutBooks replaces the stored record of the teams' GPU-hours.
func (s *Store) PutBooks(ctx context.Context, books []byte) error {
	compressed := s.compress(books)
	return s.transactAsLeader(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO books (id, books) VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET books = excluded.books`, compressed)
		return err
	})
}
