package store

import (
	"context"
	"database/sql"
)

// Books returns the stored use of the teams, or nil if there is none.
func (s *Store) Books(ctx context.Context) (books []byte, err error) {
	if err := s.each(ctx, func(rows *sql.Rows) error { return rows.Scan(&books) }, `SELECT books FROM books`); err != nil {
		return nil, err
	}
	// What cannot be unpacked is returned as it is. The caller finds it damaged, and begins again.
	if plain, err := unpack(books); err == nil {
		return plain, nil
	}
	return books, nil
}

// PutBooks replaces it.
func (s *Store) PutBooks(ctx context.Context, books []byte) error {
	packed := s.pack(books)
	return s.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO books (id, books) VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET books = excluded.books`, packed)
		return err
	})
}
