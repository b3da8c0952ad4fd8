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

// table is one of the store's. Its columns are the same in both databases.
type table struct {
	name    string
	columns []string
	// kinds are the columns' types as SQLite's schema declares them.
	kinds []string
	// numbered says that the database gives each row its id.
	numbered bool
}

// transient names the tables that tell of running processes, which a backup does not bring back.
var transient = []string{"leader", "fitted"}

// list returns the columns for a statement.
func (t *table) list() string { return `"` + strings.Join(t.columns, `", "`) + `"` }

// stepFiles returns a dialect's migrations in order. The first makes version 1.
func stepFiles(dialect string) []string {
	names, _ := fs.Glob(migrations.Files, dialect+"/*.up.sql") // The pattern is valid.
	return names
}

func lastVersion() int { return len(stepFiles("sqlite")) }

func (s *Store) dialect() string {
	if s.postgres != nil {
		return "postgres"
	}
	return "sqlite"
}

// takeSteps brings a schema from one version to another, and does not note that it has.
func (s *Store) takeSteps(ctx context.Context, tx *sql.Tx, from, to int) error {
	for _, name := range stepFiles(s.dialect())[from:to] {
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

// tablesAt returns the tables of a version of the schema, in the order of their making. It asks the
// migrations, since a database may hold another program's tables too.
func tablesAt(ctx context.Context, version int) (tables []table, err error) {
	blank, err := connectSQLite(InMemory)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, blank.Close()) }()
	if err := blank.transact(ctx, func(ctx context.Context, tx *sql.Tx) error { return blank.takeSteps(ctx, tx, 0, version) }); err != nil {
		return nil, err
	}
	err = blank.each(ctx, func(rows *sql.Rows) error {
		var t table
		var column, kind string
		err := rows.Scan(&t.name, &t.numbered, &column, &kind)
		if len(tables) == 0 || tables[len(tables)-1].name != t.name {
			tables = append(tables, t)
		}
		last := &tables[len(tables)-1]
		last.columns, last.kinds = append(last.columns, column), append(last.kinds, kind)
		return err
	}, `SELECT t.name, t.sql LIKE '%AUTOINCREMENT%', c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' ORDER BY t.rowid, c.cid`)
	return tables, err
}

func lasting(tables []table) []table {
	return slices.DeleteFunc(slices.Clone(tables), func(t table) bool { return slices.Contains(transient, t.name) })
}

// version returns that of the schema, or zero if there is none yet. It refuses one that Open would.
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
		return 0, errNewer(version)
	case dirty:
		return 0, errCutOff(version)
	}
	return version, nil
}
