//go:build e2e

package planner

import (
	"path/filepath"
	"testing"

	"dayahead/test/pglab"
)

func TestReleasedStoresOpenOnPostgreSQL(t *testing.T) {
	postgres := pglab.Start(t)
	for _, dir := range releases(t) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			location := postgres.Database(t)
			postgres.Run(t, string(released(t, dir, "postgres.sql")), "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", location)
			carriesOn(t, location, released(t, dir, "postgres.json"), "")
			restoresReleased(t, dir, postgres.Database(t))
		})
	}
}
