package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// fromPowerShell returns a text as "command > file" saves it there.
func fromPowerShell(t *testing.T, text string) string {
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	require.NoError(t, err)
	return saved
}

func TestEveryFileMayComeFromPowerShellOrStandardInput(t *testing.T) {
	const (
		saved = "snapshot --now 2026-03-03T09:00Z --zone UTC "
		nodes = `{"nodes": [{"name": "n", "state": "IDLE", "gres": "gpu:8"}]}`
	)
	u := newUser(t).write("s.json", twoJobs).write("nodes.json", nodes)
	for line, text := range map[string]string{
		"history FILE": "id,submitted,gpus,runtime,user\n1,0,8,60,zoë\n",
		"plan FILE --iterations 1 --threads 1 --json":                twoJobs,
		"check s.json FILE":                                          `{"version": 1, "jobs": [{"id": "2", "start": "2026-03-03 12:00:00+0100", "pool": "own", "nodes": ["n"]}]}`,
		saved + "--slurm-nodes FILE":                                 nodes,
		saved + "--slurm-nodes nodes.json --slurm-topology FILE":     "# racks\nSwitchName=r Nodes=n\n",
		saved + "--slurm-nodes nodes.json --slurm-reservations FILE": "ReservationName=a StartTime=2026-03-03T10:00:00 EndTime=2026-03-03T11:00:00\n Duration=01:00:00 NodeCnt=1 Nodes=n\n",
	} {
		want := u.write("FILE", text).succeeds(line)
		u.stdin = fromPowerShell(t, text)
		assert.Equal(t, want, u.write("FILE", u.stdin).succeeds(line), line)
		assert.Equal(t, want, u.succeeds(strings.Replace(line, "FILE", "-", 1)), line)
	}
}

func TestATokenFileMayComeFromPowerShell(t *testing.T) {
	u := newSubmitter(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprintf(`{"error": "got %s."}`, r.Header.Get("Authorization")), http.StatusNotFound)
	}, "")
	u.write("token", fromPowerShell(t, "secret\n")).fails("why 7 --token-file token", "got Bearer secret.")
}

func TestAFileBeyondItsLimitIsRefusedUnread(t *testing.T) {
	u := newUser(t).write("big", "").write("s.json", twoJobs)
	for line, limit := range map[string]int64{
		"plan big": 128 << 20, "check s.json big": 128 << 20, "doctor --config big": 1 << 20, "why 7 --token-file big": 64 << 10,
		"snapshot --slurm-jobs big": 2 << 30, "snapshot --slurm-topology big": 16 << 20,
	} {
		require.NoError(t, os.Truncate(filepath.Join(u.dir, "big"), limit+1))
		o := u.run(line)
		assert.Equal(t, 1, o.status, line)
		assert.Contains(t, o.stdout+o.stderr, "big: it is larger than the limit of", line)
	}
}

func TestSubmitHandsAnyScriptToSbatchUnchanged(t *testing.T) {
	u := newSubmitter(t, saysFar, "")
	script := u.stdin
	u.stdin += strings.Repeat("#", maxScriptBytes-len(script))
	assert.Equal(t, "far\n", u.run("submit").stdout, "a script of just the limit is read")
	for name, text := range map[string]string{"too long": u.stdin + "\nmore work\n", "UTF-16": fromPowerShell(t, script)} {
		u.stdin = text
		got := u.run("submit").stdout
		assert.Zero(t, strings.Compare("near\n"+text, got), name) // Equal would print megabytes.
	}
}
