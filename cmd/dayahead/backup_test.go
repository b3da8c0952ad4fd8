package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/planner"
	"dayahead/shadow"
)

func TestABackupBesideTheSidecarRestoresElsewhere(t *testing.T) {
	u := newUser(t).write("dayahead.yaml", oneCluster).write("new.yaml", oneCluster+"store: new.db\n")
	u.fails("backup first", "there is no store")
	files, err := os.ReadDir(u.dir)
	require.NoError(t, err)
	assert.Len(t, files, 2, "a backup that fails leaves nothing")

	p := u.start("run")
	p.await("the cycle made no plan")
	assert.Regexp(t, `Wrote first, with \d cycles? and 0 journal rows`, u.succeeds("backup first"))
	p.stop(syscall.SIGTERM)
	info, err := os.Stat(filepath.Join(u.dir, "first"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	u.fails("backup dayahead.db", "already exists")
	u.fails("backup absent/second", "absent/second: no such file")
	u.fails("restore first", "never overwrites")

	whole := u.succeeds("backup -")
	u.write("cut", whole[:len(whole)-1]).fails("restore cut --config new.yaml", "cut: ", "cut off or damaged")
	u.fails("restore dayahead.db --config new.yaml", "not a backup")
	assert.NoFileExists(t, filepath.Join(u.dir, "new.db"))
	u.stdin = whole
	assert.Contains(t, u.succeeds("restore - --config new.yaml"), "halted until dayahead undo --resume")
	assert.Regexp(t, `(?s)ok +store +\S+new.db can be written, and holds [1-9] cycle.*warning +steering .*\(restore\)`, u.run("doctor --config new.yaml").stdout)
	u.succeeds("undo --resume --config new.yaml")
	assert.Empty(t, u.run("advice --config new.yaml").stderr)
}

func TestTheStoresSecretIsNeededOnlyToOpenIt(t *testing.T) {
	u := newUser(t).write("dayahead.yaml", oneCluster+"store_file: absent\n")
	for _, line := range []string{"run", "advice", "undo", "backup -"} {
		u.fails(line, "store_file: ", "no such file")
	}
	u.fails("snapshot", "not installed")
	u.write("dayahead.yaml", oneCluster+"store: a.db\nstore_env: URL\n").fails("run", "dayahead.yaml:5: store: store_file or store_env is set too")
}

func TestTheCyclesThatAreKeptCoverTheLongestReport(t *testing.T) {
	const scheduledADay, unscheduled = 48, 1.5
	assert.Greater(t, float64(planner.DefaultConfig().KeepCycles), (shadow.ReportedDays+1)*scheduledADay*unscheduled)
}
