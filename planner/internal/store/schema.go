package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"dayahead/migrations"
)

// table describes one of the store's tables. Its columns are the same in both databases.
type table struct {
	name    string
	columns []string
	// columnTypes are as SQLite's schema declares them.
	columnTypes []string
	// autoID is set if the database gives each row its id.
	autoID bool
}

// transient names the tables that describe running processes: the lease, and the last replan. A backup leaves them out.
var transient = []string{"leader", "fitted"}

// columnList returns the quoted columns, for use in SQL.
func (t *table) columnList() string { return `"` + strings.Join(t.columns, `", "`) + `"` }

// migrationFiles returns a dialect's migrations in order. The first makes version 1.
func migrationFiles(dialect string) []string {
	names, _ := fs.Glob(migrations.Files, dialect+"/*.up.sql") // The pattern is valid.
	return names
}

// lastVersion returns the latest version of the schema that this Dayahead has.
func lastVersion() int { return len(migrationFiles("sqlite")) }

func (s *Store) dialect() string {
	if s.postgres != nil {
		return "postgres"
	}
	return "sqlite"
}

// applyMigrations brings a schema from one version to another, and leaves versionTable as it is.
func (s *Store) applyMigrations(ctx context.Context, tx *sql.Tx, from, to int) error {
	for _, name := range migrationFiles(s.dialect())[from:to] {
		step, err := migrations.Files.ReadFile(name)
		if err == nil {
			_, err = tx.ExecContext(ctx, string(step))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tablesAt returns the tables of a version of the schema, in the order of their creation. It runs the migrations on a blank
// store in memory to find them, since the real database may hold another program's tables too.
func tablesAt(ctx context.Context, version int) (tables []table, err error) {
	blank, err := connectSQLite(InMemory)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, blank.Close()) }()
	create := func(ctx context.Context, tx *sql.Tx) error { return blank.applyMigrations(ctx, tx, 0, version) }
	// The blank store has no leader, so this is a plain transaction.
	if err := blank.transactAsLeader(ctx, create); err != nil {
		return nil, err
	}
	err = blank.forEachRow(ctx, func(rows *sql.Rows) error {
		var t table
		var column, kind string
		err := rows.Scan(&t.name, &t.autoID, &column, &kind)
		if len(tables) == 0 || tables[len(tables)-1].name != t.name {
			tables = append(tables, t)
		}
		last := &tables[len(tables)-1]
		last.columns = append(last.columns, column)
		last.columnTypes = append(last.columnTypes, kind)
		return err
	}, `SELECT t.name, t.sql LIKE '%AUTOINCREMENT%', c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' ORDER BY t.rowid, c.cid`)
	return tables, err
}

// backedUp returns the tables that are not transient.
func backedUp(tables []table) []table {
	return slices.DeleteFunc(slices.Clone(tables), func(t table) bool { return slices.Contains(transient, t.name) })
}

// version returns the version of the store's schema, or zero if there is none yet. Like Open, it fails for a schema
// that is too new, or whose upgrade was cut off.
func (s *Store) version(ctx context.Context, tx *sql.Tx) (version int, err error) {
	query := `SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = $1)`
	if s.postgres != nil {
		query = `SELECT to_regclass($1) IS NOT NULL`
	}
	var exists, dirty bool
	if err := tx.QueryRowContext(ctx, query, versionTable).Scan(&exists); err != nil || !exists {
		return 0, err
	}
	switch err := tx.QueryRowContext(ctx, `SELECT version, dirty FROM `+versionTable).Scan(&version, &dirty); {
	case err != nil && !errors.Is(err, sql.ErrNoRows):
		return 0, err
	case version > lastVersion():
		return 0, errSchemaTooNew(version)
	case dirty:
		return 0, errUpgradeCutOff(version)
	}
	return version, nil
}
