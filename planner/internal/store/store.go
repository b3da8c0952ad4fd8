// Package store keeps everything that must outlive a cycle or a restart, in SQLite or PostgreSQL.
//
// Start reading at [Open]. There is a file for each kind of record: cycles, the journal of writes, advice, copies and so on.
// Other things are here:
//
//   - Choosing one leader among several replicas ([Store.Lead]), and keeping a deposed leader from writing (fence.go).
//   - The lock that lets only one process steer at a time ([Store.Lock]).
//   - Noticing a store that is lost (loss.go) or full (room.go).
//   - [Backup] and [Restore], in a form that moves between the two databases.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // the "sqlite" driver
)

// InMemory is the location of a store that ends with the process.
const InMemory = ":memory:"

// Store is an open database. It is safe for concurrent use.
type Store struct {
	db *sql.DB
	// postgres is nil for SQLite.
	postgres *pgx.ConnConfig
	// name stands for the store in errors, and holds no password.
	name     string
	election election
	// landmarks is nil for a store in memory, and until Open has upgraded the schema.
	landmarks *landmarks
	room      room
}

// Open opens a SQLite file, InMemory or a postgres:// URL, and brings its schema up to date.
func Open(ctx context.Context, location string) (*Store, error) {
	s, err := connect(location)
	if err != nil {
		return nil, err
	}
	if err := s.prepare(ctx); err != nil {
		// A full disk comes first, since SQLite's own error for it may be "disk I/O error".
		if IsFile(location) {
			err = cmp.Or(errUnwritable(tryBesideFile(location, trialBytes)), err)
		}
		return nil, errors.Join(s.wrap(err), s.db.Close())
	}
	return s, nil
}

// prepare checks the connection, upgrades the schema, and begins to watch for a loss of the store.
func (s *Store) prepare(ctx context.Context) error {
	if err := s.db.PingContext(s.queryContext(ctx)); err != nil {
		return err
	}
	if err := s.checkSessions(ctx); err != nil {
		return err
	}
	if err := s.migrate(); err != nil {
		return err
	}
	return s.findLandmarks(ctx)
}

// address matches the address of a database server, even a mistyped one. If such a location were taken for a file's name,
// errors would show its password.
var address = regexp.MustCompile(`(?i)://|^\W*postgres(ql)?:|:.*@|password\s*=`)

// IsFile reports whether a location is the path of a SQLite file.
func IsFile(location string) bool { return location != InMemory && !address.MatchString(location) }

// connect is Open without prepare.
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
	userInfo := rest[:max(0, strings.LastIndex(rest, "@"))]
	if err != nil || strings.ContainsAny(userInfo, "/?#@") {
		return nil, malformed
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = defaultConnectTimeout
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
		file := url.URL{Scheme: "file", Path: absolute, RawQuery: sqliteOptions}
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

// createPrivate creates a missing file that only its owner can read, since it will describe everybody's jobs.
// It returns the file's absolute path.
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

// IsPersistent reports whether the store outlives the process.
func (s *Store) IsPersistent() bool { return s.name != InMemory }

// wrap puts the store's name before an error, and leaves nil as it is.
func (s *Store) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %s: %w", s.name, err)
}
