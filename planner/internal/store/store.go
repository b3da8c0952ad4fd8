// Package store keeps what outlives a cycle, in SQLite or PostgreSQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // the "sqlite" driver
)

// InMemory is the location of a store that ends with the process.
const InMemory = ":memory:"

// Store is safe for concurrent use.
type Store struct {
	db *sql.DB
	// postgres is nil for SQLite.
	postgres *pgx.ConnConfig
	// name stands for the store in errors, and holds no password.
	name      string
	candidacy candidacy
}

// Open opens a SQLite file, InMemory or a postgres:// URL, and brings its schema up to date.
func Open(ctx context.Context, location string) (*Store, error) {
	s, err := connect(location)
	if err != nil {
		return nil, err
	}
	if err = s.db.PingContext(s.patient(ctx)); err == nil {
		err = s.migrate()
	}
	if err != nil {
		return nil, errors.Join(s.wrap(err), s.db.Close())
	}
	return s, nil
}

// address matches a database's address, even a mistyped one. As a file's name, its password would be shown.
var address = regexp.MustCompile(`(?i)://|^\W*postgres(ql)?:|:.*@|password\s*=`)

// IsFile reports whether a location is the path of a SQLite file.
func IsFile(location string) bool { return location != InMemory && !address.MatchString(location) }

func connect(location string) (*Store, error) {
	switch {
	case strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://"):
		return connectPostgres(location)
	case location != InMemory && !IsFile(location):
		return nil, errors.New("store: the location is neither a file's path nor a URL that begins with postgres://")
	}
	return connectSQLite(location)
}

func connectPostgres(location string) (*Store, error) {
	// The parser's own message quotes the URL, and cannot find the password in one that is malformed.
	malformed := errors.New("store: the PostgreSQL URL is not valid, or names a file that cannot be read; " +
		"write postgres://user:password@host:5432/database, and percent-encode special characters in the password, and any @ after the host")
	config, err := pgx.ParseConfig(location)
	// A bare /, ?, # or @ in a password would make parts of it pass for a host, a port or a database.
	_, rest, _ := strings.Cut(location, "://")
	if err != nil || strings.ContainsAny(rest[:max(0, strings.LastIndex(rest, "@"))], "/?#@") {
		return nil, malformed
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	name := fmt.Sprintf("postgres://%s@%s:%d/%s", config.User, config.Host, config.Port, config.Database)
	return &Store{db: stdlib.OpenDB(*config), postgres: config, name: name}, nil
}

func connectSQLite(path string) (*Store, error) {
	source := InMemory
	if path != InMemory {
		absolute, err := createPrivate(path)
		if err != nil {
			return nil, fmt.Errorf("store %s: %w; choose a file that this user may write", path, err)
		}
		// The log grows while a backup reads, and without a limit would never shrink again.
		file := url.URL{Scheme: "file", Path: absolute,
			RawQuery: "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=journal_size_limit(67108864)&_txlock=immediate"}
		source = file.String()
	}
	db, err := sql.Open("sqlite", source)
	if err != nil {
		return nil, fmt.Errorf("store %s: %w", path, err)
	}
	// SQLite has one writer anyway, and a store in memory belongs to its connection.
	db.SetMaxOpenConns(1)
	return &Store{db: db, name: path}, nil
}

// createPrivate makes a missing file for its owner alone, since it will describe everybody's jobs.
func createPrivate(path string) (absolute string, err error) {
	if absolute, err = filepath.Abs(path); err != nil {
		return "", err
	}
	// Closing a file drops the locks that SQLite holds on it in this process, so leave one that exists unopened.
	if info, err := os.Stat(absolute); err == nil {
		if info.IsDir() {
			return "", errors.New("it is a directory")
		}
		return absolute, nil
	}
	if err = os.MkdirAll(filepath.Dir(absolute), 0o750); err != nil {
		return "", err
	}
	file, err := os.OpenFile(absolute, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return "", err
	}
	return absolute, file.Close()
}

// Close releases the store.
func (s *Store) Close() error { return s.wrap(s.db.Close()) }

// patient keeps a cancellation from SQLite: it would discard the connection, and a store in memory with it.
func (s *Store) patient(ctx context.Context) context.Context {
	if s.postgres == nil {
		return context.WithoutCancel(ctx)
	}
	return ctx
}

func (s *Store) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %s: %w", s.name, err)
}

// atomically does all of the work or none, whoever leads.
func (s *Store) atomically(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	ctx = s.patient(ctx)
	tx, err := s.db.BeginTx(ctx, s.isolation())
	if err != nil {
		return s.wrap(err)
	}
	if err := work(ctx, tx); err != nil {
		_ = tx.Rollback() // The first error is the cause.
		return s.wrap(err)
	}
	return s.wrap(tx.Commit())
}

// isolation has each statement see what was committed before it, as the check of a term needs, whatever the server's default.
func (s *Store) isolation() *sql.TxOptions {
	if s.postgres == nil {
		return nil
	}
	return &sql.TxOptions{Isolation: sql.LevelReadCommitted}
}

// each calls scan for every row of a query.
func (s *Store) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := s.db.QueryContext(s.patient(ctx), query, args...)
	if err != nil {
		return s.wrap(err)
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	return s.wrap(errors.Join(err, rows.Err()))
}
