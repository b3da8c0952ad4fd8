package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5"
)

var errSharedSessions = errors.New("its connections share sessions, as behind a pooler in transaction mode, " +
	"where Dayahead's locks would not hold; put the pooler in session mode, or connect to PostgreSQL itself")

// checkSessions fails unless each connection to PostgreSQL keeps a session of its own, which advisory locks need.
//
// Two connections ask several times for the ID of the server process that serves them. With sessions of their own, each
// always gets the same ID, and the two IDs differ. A pooler in transaction mode, such as PgBouncer, breaks one of these rules.
// If it reuses the session that was freed last, both get the same ID. If it goes round-robin, a connection's ID changes.
func (s *Store) checkSessions(ctx context.Context) error {
	if s.postgres == nil {
		return nil
	}
	var conns [2]*sql.Conn
	for i := range conns {
		conn, err := s.db.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		conns[i] = conn
	}
	return checkProcesses(func(conn int) (process int, err error) {
		// A prepared statement would itself fail behind such a pooler, with an error that hides the cause.
		err = conns[conn].QueryRowContext(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&process)
		return process, err
	})
}

// checkProcesses returns errSharedSessions if two connections share a server process, or if the process of one changes.
// processOf asks connection 0 or 1 for the ID of its process.
func checkProcesses(processOf func(conn int) (int, error)) error {
	var processes [2]int
	// Each is asked twice in a row. If they only took turns, round-robin over two sessions would always give each the same one.
	for _, conn := range []int{0, 0, 1, 1, 0, 1} {
		process, err := processOf(conn)
		if err != nil {
			return err
		}
		hasChanged := processes[conn] != 0 && processes[conn] != process
		if hasChanged || process == processes[1-conn] {
			return errSharedSessions
		}
		processes[conn] = process
	}
	return nil
}
