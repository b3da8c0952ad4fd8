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
// Two connections ask in turn for the process that serves them. A pooler in transaction mode gives both the same one if
// it reuses the last, and gives one of them another each time if it goes round.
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

// checkProcesses is checkSessions with processOf to ask connection 0 or 1.
func checkProcesses(processOf func(conn int) (int, error)) error {
	var processes [2]int
	// Each is asked twice in a row, since a pooler that goes round two sessions would keep to a strict alternation.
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
