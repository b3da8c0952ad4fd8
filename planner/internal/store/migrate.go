package store

import (
	"errors"
	"fmt"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	migratesqlite "github.com/golang-migrate/migrate/v4/database/sqlite"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5/stdlib"

	"dayahead/migrations"
)

// versionTable records the schema's version. It does not have the library's default name, since the database may hold another program's migrations.
const versionTable = "dayahead_schema"

// migrate upgrades the schema to the latest version, or creates it.
func (s *Store) migrate() error {
	if s.postgres == nil {
		// This driver is left open, since closing it would close the store's own handle.
		driver, err := migratesqlite.WithInstance(s.db, &migratesqlite.Config{MigrationsTable: versionTable})
		if err != nil {
			return err
		}
		return upgrade("sqlite", driver)
	}
	db := stdlib.OpenDB(*s.postgres)
	driver, err := migratepgx.WithInstance(db, &migratepgx.Config{MigrationsTable: versionTable})
	if err != nil {
		return errors.Join(err, db.Close())
	}
	return errors.Join(upgrade("postgres", driver), driver.Close())
}

func upgrade(dialect string, driver database.Driver) error {
	steps, err := iofs.New(migrations.Files, dialect)
	if err != nil {
		return err
	}
	version, _, err := driver.Version()
	if err != nil {
		return err
	}
	if version > lastVersion() {
		return errSchemaTooNew(version)
	}
	m, err := migrate.NewWithInstance("embedded", steps, dialect, driver)
	if err != nil {
		return err
	}
	var dirty migrate.ErrDirty
	switch err := m.Up(); {
	case errors.As(err, &dirty):
		return errUpgradeCutOff(dirty.Version)
	case err != nil && !errors.Is(err, migrate.ErrNoChange):
		return fmt.Errorf("upgrading its schema: %w", err)
	}
	return nil
}

func errSchemaTooNew(version int) error {
	return fmt.Errorf("its schema is version %d, but this Dayahead knows only up to %d; "+
		"run the newer Dayahead that wrote it, or restore a backup from before the upgrade into a new store", version, lastVersion())
}

// errUpgradeCutOff tells the admin how to have an interrupted migration run again. That is safe, since a migration is one
// transaction and may be run twice.
func errUpgradeCutOff(version int) error {
	repairSQL := fmt.Sprintf("UPDATE %s SET version = %d, dirty = false", versionTable, version-1)
	if version <= 1 {
		repairSQL = "DELETE FROM " + versionTable
	}
	return fmt.Errorf("the upgrade of its schema to version %d was cut off; restore a backup into a new store, "+
		"or stop every Dayahead, run this in the database and start again: %s", version, repairSQL)
}
