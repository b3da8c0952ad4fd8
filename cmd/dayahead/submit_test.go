package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newSubmitter has a sidecar that does what a real one cannot be made to, and an sbatch for each of two
// clusters that prints how it was called. That of the far one ends as its script says.
func newSubmitter(t *testing.T, sidecar http.HandlerFunc, far string) *user {
	t.Helper()
	server := httptest.NewServer(sidecar)
	t.Cleanup(server.Close)
	u := newUser(t).write("dayahead.yaml", "clusters: [{name: near}, {name: far, slurm: {bin_dir: far}}]\n")
	require.NoError(t, os.Mkdir(filepath.Join(u.dir, "far"), 0o700))
	for path, script := range map[string]string{"sbatch": `echo near "$@"; /bin/cat`, "far/sbatch": `echo far "$@"; ` + far} {
		require.NoError(t, os.Chmod(filepath.Join(u.write(path, "#!/bin/sh\n"+script+"\n").dir, path), 0o700))
	}
	u.env, u.stdin = append(u.env, "DAYAHEAD_SERVER="+server.URL), "#!/bin/sh\n#SBATCH -G 8\nwork\n"
	return u
}

func saysFar(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, `{"submitted": {"cluster": "far"}}`)
}

func TestSubmitFallsBackToPlainSbatch(t *testing.T) {
	hangs := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	for want, u := range map[string]*user{
		"no answer from":                newSubmitter(t, hangs, ""),
		"404 Not Found":                 newSubmitter(t, http.NotFound, ""),
		"trial: context deadline excee": newSubmitter(t, saysFar, "exec /bin/sleep 60"),
		"dayahead.yaml:1":               newSubmitter(t, saysFar, "").write("dayahead.yaml", "clustres: []"),
	} {
		got := u.run("submit -J a")
		assert.Equal(t, "near -J a\n"+u.stdin, got.stdout, want)
		assert.Contains(t, got.stderr, want)
		assert.Zero(t, got.status, want)
	}
}

func TestSubmitNeverTriesASecondCluster(t *testing.T) {
	got := newSubmitter(t, saysFar, `[ "$1" = --test-only ] || { echo timed out >&2; exit 7; }`).run("submit --home near -J a")
	assert.Equal(t, outcome{"far -J a\n", "dayahead: submitting to cluster far\ntimed out\n", 7}, got)
}

func TestQuestionsCarryTheToken(t *testing.T) {
	u := newSubmitter(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprintf(w, `{"error": "%s with %s"}`, r.URL.EscapedPath(), r.Header.Get("Authorization"))
	}, "")
	u.env = append(u.env, "DAYAHEAD_TOKEN=one")
	u.fails("why far/7", "/api/v1/jobs/far%2F7/why with Bearer one")
	u.write("token", "two\n").fails("what-if --lose-racks r --token-file token", "/api/v1/what-if with Bearer two")
	u.fails("what-if --time 1h", "needs --gpus")
	u.fails("what-if --deadline 7=soon", `"soon" is not a time`)
}
