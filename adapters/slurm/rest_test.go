package slurm_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
)

const token = "a.secret.token"

// faultyREST replays slurmrestd 22.05 but for one kind of request, to show faults that the real one cannot be made to have.
func faultyREST(t *testing.T, kind string, fault http.HandlerFunc, edits ...func(*slurm.Options)) *slurm.Reader {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.MethodGet, r.Method)
		switch dir, name := path.Split(r.URL.Path); {
		case name == kind && strings.HasSuffix(dir, "/v0.0.38/"):
			fault(w, r)
		case dir != "/slurm/v0.0.38/":
			http.NotFound(w, r)
		case name == "ping":
			fmt.Fprint(w, `{"pings": []}`)
		default:
			fmt.Fprint(w, unzipped(t, "testdata/22.05/"+name+".json.gz"))
		}
	}))
	t.Cleanup(server.Close)
	o := slurm.Options{URL: server.URL, Token: func() (string, error) { return "SLURM_JWT=" + token + "\n", nil }}
	for _, edit := range edits {
		edit(&o)
	}
	reader, err := slurm.NewReader(o)
	require.NoError(t, err)
	return reader
}

func unzipped(t assert.TestingT, path string) string {
	f, err := os.Open(path)
	if !assert.NoError(t, err) {
		return ""
	}
	defer f.Close()
	r, err := gzip.NewReader(f)
	if !assert.NoError(t, err) {
		return ""
	}
	text, err := io.ReadAll(r)
	assert.NoError(t, err)
	return string(text)
}

func TestADoubtfulReplyFailsTheRead(t *testing.T) {
	reply := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	for want, fault := range map[string]http.HandlerFunc{
		"cut off":                 reply(`{"jobs": [{"job_id": 1`),
		"it is empty":             reply(""),
		"it has no list of jobs":  reply(`{"meta": {}}`),
		`begins with "<html>`:     reply("<html>Sign in</html>"),
		"lists only what changed": reply(`{"jobs": [], "warnings": [{"description": "No job changes since update_time=1"}]}`),
		"HTTP 302":                func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) },
		`HTTP 502: "bad [token]"`: func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "bad "+r.Header.Get("X-SLURM-USER-TOKEN"), http.StatusBadGateway)
		},
	} {
		_, err := faultyREST(t, "jobs", fault).Read(t.Context(), time.Time{})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), token)
	}
	_, err := faultyREST(t, "nodes", reply(`{"nodes": []}`)).Read(t.Context(), time.Time{})
	assert.ErrorContains(t, err, "lists no nodes")

	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	_, err = faultyREST(t, "ping", hang, func(o *slurm.Options) { o.Timeout = 50 * time.Millisecond }).Read(t.Context(), time.Time{})
	assert.ErrorContains(t, err, "no answer in 50ms")
}

func TestNoAccountingAndNoTopologyAreOnlyWarnings(t *testing.T) {
	state, err := faultyREST(t, "", nil).Read(t.Context(), now)
	require.NoError(t, err)
	assert.Equal(t, "site1", state.Cluster)
	assert.Regexp(t, "counts as one rack.*\n.*ended in the last minutes", strings.Join(state.Warnings, "\n"))
	assert.True(t, state.Unaccounted)
}

func TestSharesOutlastAFailureAndCostATickNothing(t *testing.T) {
	var asked atomic.Int32
	reader := faultyREST(t, "associations", func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) > 1 {
			http.Error(w, "slurmdbd is down", http.StatusBadGateway)
			return
		}
		fmt.Fprint(w, `{"associations": [{"account": "root", "shares_raw": 1}, {"account": "root", "user": "root", "shares_raw": 1},
			{"account": "root", "user": "ann", "shares_raw": 5}, {"account": "lab", "parent_account": "root", "shares_raw": 7}]}`)
	})
	for i, endedSince := range []time.Time{now, {}, now} {
		state, err := reader.Read(t.Context(), endedSince)
		require.NoError(t, err)
		assert.Equal(t, []model.Share{{Name: "lab", Weight: 7}, {Name: "root", Weight: 5}}, state.Shares)
		assert.Equal(t, i == 2, strings.Contains(strings.Join(state.Warnings, ""), "shares are those of an earlier read"))
	}
	assert.EqualValues(t, 2, asked.Load())
}

func TestBadOptionsAreExplained(t *testing.T) {
	for want, o := range map[string]slurm.Options{
		"must be http://":       {URL: "slurm:6820"},
		"needs a token":         {URL: "http://127.0.0.1:6820"},
		"more than one cluster": {Cluster: "a,b"},
		"must be positive":      {Timeout: -1},
	} {
		_, err := slurm.NewReader(o)
		assert.ErrorContains(t, err, want)
	}
	_, err := slurm.Discover(t.Context(), slurm.Options{BinDir: t.TempDir()})
	assert.ErrorIs(t, err, slurm.ErrNotInstalled)
}
