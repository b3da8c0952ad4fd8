//go:build e2e

package install

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/test/pglab"
	"dayahead/test/promlab"
	"dayahead/test/slurmlab"
)

// canary is in every secret that a test may choose.
const canary = "c4nary"

// site runs Dayahead in a folder, and fails the test if a secret shows in anything that it puts out.
type site struct {
	t       *testing.T
	dir     string
	env     []string
	secrets []string
}

func newSite(t *testing.T) *site {
	return &site{t: t, dir: t.TempDir(), secrets: []string{canary, pglab.Password}}
}

func (s *site) command(line string) *exec.Cmd {
	cmd := exec.Command(binary(), strings.Fields(line)...)
	cmd.Dir, cmd.Env = s.dir, append([]string{"HOME=" + s.dir, "PATH=" + s.dir}, s.env...)
	return cmd
}

func (s *site) clean(what, text string) string {
	s.t.Helper()
	for _, secret := range s.secrets {
		if at := strings.Index(text, secret); at >= 0 {
			assert.Fail(s.t, "a secret shows", "in %s: %s", what, text[max(0, at-200):min(len(text), at+100)])
		}
	}
	return text
}

// try returns both streams, whatever the exit status.
func (s *site) try(line string) string {
	s.t.Helper()
	said, _ := s.command(line).CombinedOutput()
	return s.clean(line, string(said))
}

// rows returns a backup as text, with what is compressed within it.
func (s *site) rows() string {
	unpacker, err := zstd.NewReader(nil)
	require.NoError(s.t, err)
	defer unpacker.Close()
	backup, err := s.command("backup -").Output()
	require.NoError(s.t, err)
	text, err := unpacker.DecodeAll(backup, nil)
	require.NoError(s.t, err)
	for cell := range bytes.SplitSeq(text, []byte(`"`)) {
		if blob, err := base64.StdEncoding.DecodeString(string(cell)); err == nil {
			plain, _ := unpacker.DecodeAll(blob, nil)
			text = append(append(text, blob...), plain...)
		}
	}
	return string(text)
}

// echo stands for a proxy whose error page shows the request, which no real server here can be made to do.
func echo(w http.ResponseWriter, r *http.Request) {
	w.WriteHeader(http.StatusBadGateway)
	fmt.Fprintln(w, r.Header.Get("Authorization"), r.Header.Get("X-Slurm-User-Token"))
	request, _ := httputil.DumpRequest(r, false)
	_, _ = w.Write(request)
}

func kubeconfig(server, more string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true%s}}], users: [{name: u, user: {token: %s-kube}}]}`, server, more, canary)
}

const withEverySecret = `
listen: 127.0.0.1:0
iterations: 50
store_%[1]s: STORE
web:
  tokens: [{name: ops, role: operator, %[1]s: API}]
  webhook_%[1]s: WEBHOOK
clusters:
  - name: real
    slurm: {url: %[2]q, token_%[1]s: JWT}
    prometheus: {url: %[3]q, token_%[1]s: PROMETHEUS}
  - name: proxied
    slurm: {url: %[4]q, token_%[1]s: JWT}
    prometheus: {url: %[4]q, token_%[1]s: PROMETHEUS}
  - name: kube
    kueue: {%[5]s}
`

func TestNoSecretShowsInASidecar(t *testing.T) {
	t.Parallel()
	slurm, postgres := slurmlab.Start(t, slurmlab.Options{}), pglab.Start(t)
	prometheus := promlab.Start(t, []promlab.GPU{{Node: "r1n1"}, {Node: "r1n1", Index: 1}})
	proxy, kube := httptest.NewServer(http.HandlerFunc(echo)), httptest.NewTLSServer(http.HandlerFunc(echo))
	defer proxy.Close()
	defer kube.Close()
	job, jwt := slurm.Submit(t, slurmlab.Alice, "--gres=gpu:h100:8 -t 60"), slurm.Token(t, slurmlab.Operator)
	slurm.AwaitState(t, job, "RUNNING")

	for _, from := range []string{"file", "env"} {
		t.Run(from, func(t *testing.T) {
			s, access := newSite(t), "kubeconfig: kubeconfig"
			s.secrets = append(s.secrets, jwt[strings.LastIndex(jwt, ".")+1:], jwt[:50])
			secrets := map[string]string{
				"STORE": postgres.Database(t), "API": canary + "-of-the-api", "WEBHOOK": proxy.URL + "/hooks/" + canary, "JWT": jwt, "PROMETHEUS": canary + "-prom",
			}
			for name, secret := range secrets {
				if from == "file" {
					write(t, s.dir, name, secret+"\n")
				} else {
					s.env, access = append(s.env, name+"="+secret, "KUBECONFIG=kubeconfig"), ""
				}
			}
			write(t, s.dir, "kubeconfig", kubeconfig(kube.URL, ""))
			write(t, s.dir, "dayahead.yaml", fmt.Sprintf(withEverySecret, from, slurm.URL, prometheus, proxy.URL, access))

			sidecar := serve(t, s.command("run"))
			sidecar.token = secrets["API"]
			sidecar.await("msg=planned")
			sidecar.await("the webhook could not be told")
			hasEverySeriesOfTheAlerts(t, sidecar.get("/metrics"))
			assert.Regexp(t, `cluster proxied is left out.*\[token\].*cluster kube is left out.*\[token\]`, sidecar.get("/api/v1/cycles"))
			s.askEverything(sidecar, "real%2F"+job)

			require.EventuallyWithT(t, func(c *assert.CollectT) {
				assert.Regexp(c, `ok +real prometheus +it has the use of 2 GPUs`, s.try("doctor"))
			}, patience, time.Second)
			assert.Regexp(t, `(?s)ok +store +postgres://ada@\S+ can be written, and holds \d+ cycles? in.*warning +proxied prometheus +GET \S+ HTTP 502`, s.try("doctor"))
			for _, c := range [][2]string{
				{"doctor --json", `"verdict"`}, {"snapshot", "proxied"}, {"advice", "advice"}, {"backup copy", "Wrote copy"}, {"restore copy", "in use|holds data"},
			} {
				assert.Regexp(t, c[1], s.try(c[0]), c[0])
			}
			write(t, s.dir, "real.yaml", strings.Split(fmt.Sprintf(withEverySecret, from, slurm.URL, prometheus, proxy.URL, access), "  - name: proxied")[0])
			assert.Contains(t, s.try("snapshot --config real.yaml"), `"jobs"`)
			assert.Contains(t, s.clean("the store", s.rows()), `"scheduler":"Slurm 24.11`)
			s.clean("pg_dump", postgres.Run(t, "", "pg_dump", secrets["STORE"]))
			sidecar.stop()
			s.clean("the log", sidecar.log())
			assert.Contains(t, s.try("run --once --json"), `"snapshot"`)
		})
	}
}

// askEverything asks each route of the API's description, with the token and with a wrong one.
func (s *site) askEverything(sidecar *server, job string) {
	var api struct{ Paths map[string]map[string]any }
	require.NoError(s.t, yaml.Unmarshal([]byte(sidecar.get("/api/v1/openapi.yaml")), &api))
	api.Paths["/"], api.Paths["/metrics"] = map[string]any{"get": nil}, map[string]any{"get": nil}
	answered, right := 0, sidecar.token
	for _, sidecar.token = range []string{canary + "-that-is-wrong", right} {
		for path, methods := range api.Paths {
			path = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.Replace(path, "jobs/{id}", "jobs/"+job, 1), "1")
			for method := range methods {
				status, answer := sidecar.ask(strings.ToUpper(method), path, `{"submit": {"gpus": 1, "limit": "1h"}}`)
				if s.clean(path, answer); status == http.StatusOK && sidecar.token == right {
					answered++
				}
			}
		}
	}
	assert.Greater(s.t, answered, 15)
}

func TestNoSecretShowsInAnError(t *testing.T) {
	t.Parallel()
	postgres := pglab.Start(t)
	database := postgres.Database(t)
	closed := httptest.NewServer(nil)
	closed.Close()
	at, user := closed.Listener.Addr().String(), "ada:"+canary+"@"
	const slurm, kueue = "\nclusters: [{name: main}]", "clusters: [{name: main, kueue: {kubeconfig: secret}}]"
	const bare = "glsa_" + canary + "_5b582697" // A token that could pass for the name of a file or a variable.
	const store = "store_file: secret" + slurm
	for _, c := range []struct{ config, secret, want string }{
		{store, "postgres://" + user + at + "/d", "connection refused"},
		{store, "postgres://" + at + "/d?password=" + canary, "connection refused"},
		{store, strings.Replace(database, pglab.Password, canary, 1), "password authentication failed"},
		{store, strings.Replace(database, "/test", "/none", 1), "does not exist"},
		{store, "postgres://ada:%zz" + canary + "@" + at + "/d", "is not valid"},
		{store, "postgres://ada:1/" + canary + "@" + at + "/d", "is not valid"},
		{store, canary, "does not hold a PostgreSQL URL"},
		{"store_env: UNSET" + slurm, "", "does not hold a PostgreSQL URL"},
		{"store: postgres:/" + user + at + slurm, "", "neither a file's path nor a URL"},
		{"store: [postgres://" + user + at + "]" + slurm, "", "store:"},
		{"store: \"postgres://" + user + at + slurm, "", "not valid YAML"},
		{"store postgres://" + user + at + slurm, "", "dayahead.yaml:"},
		{"store_file: postgres://" + user + at + slurm, "", "looks like a URL"},
		{"store_env: postgres://" + user + at + slurm, "", "not the name of an environment variable"},
		{"web: {webhook_file: secret}" + slurm, "chat/" + canary, "does not hold an http"},
		{"web: {webhook_env: \"http://" + at + "/" + canary + "\"}" + slurm, "", "is not set"},
		{"web: http://" + at + "/" + canary + slurm, "", "web:"},
		{"web: {tokens: [{name: a, role: viewer, file: secret}]}" + slurm, canary, "at least 16"},
		{"web: {tokens: [" + canary + "]}" + slurm, "", "web.tokens[0]"},
		{"web: {cert_file: secret, key_file: secret}" + slurm, canary, "web.cert_file"},
		{"clusters: [{name: main, slurm: {url: \"http://" + at + "\", token_file: secret}}]", canary, "connection refused"},
		{"clusters: [{name: main, slurm: {url: \"http://" + at + "\", token_file: secret}}]", canary + " two", "does not hold one token"},
		{"clusters: [{name: main, slurm: {url: \"http://" + user + at + "\"}}]", "", "has a user, password"},
		{"clusters: [{name: main, prometheus: {url: \"http://" + at + "\", token_file: secret}}]", canary, "connection refused"},
		{"clusters: [{name: main, prometheus: {url: \"http://" + user + at + "\"}}]", "", "no password"},
		{"clusters: [{name: main, prometheus: {url: \"http://" + at + "\", token_env: " + bare + "}}]", "", "does not hold one token"},
		{"clusters: [{name: main, prometheus: {url: \"http://" + at + "\", token_file: " + bare + "}}]", "", "no such file"},
		{"web: {tokens: [{name: a, role: viewer, file: " + bare + "}]}" + slurm, "", "no such file"},
		{kueue, kubeconfig("https://"+user+at, ""), "connection refused"},
		{kueue, kubeconfig("https://"+user+"a b", ""), "kubeconfig cannot be used"},
		{kueue, kubeconfig("https://"+at, ", proxy-url: \"ftp://"+user+at+"\""), "kubeconfig cannot be used"},
		{kueue, strings.TrimSuffix(kubeconfig("https://"+at, ""), "}}]}"), "kubeconfig cannot be used"},
		{kueue, canary, "kubeconfig cannot be used"},
	} {
		s := newSite(t)
		write(t, s.dir, "secret", c.secret)
		write(t, s.dir, "dayahead.yaml", "listen: 127.0.0.1:0\n"+c.config+"\n")
		assert.Contains(t, s.try("doctor"), c.want, c.config)
		for _, line := range []string{"run --once", "advice", "backup copy", "snapshot"} {
			s.try(line)
		}
		files, err := os.ReadDir(s.dir)
		require.NoError(t, err)
		s.clean("the names of files", fmt.Sprint(files))
	}
}

func TestAnEmptyDatabaseIsNoStoreAndStaysFitForARestore(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	write(t, s.dir, "secret", pglab.Start(t).Database(t))
	write(t, s.dir, "dayahead.yaml", "store_file: secret\nclusters: [{name: main}]\n")
	write(t, s.dir, "file.yaml", "clusters: [{name: main}]\n")
	for _, line := range []string{"undo", "advice"} {
		assert.Contains(t, s.try(line), "dayahead run has not", line)
	}
	s.try("run --once --config file.yaml")
	assert.Contains(t, s.try("backup copy --config file.yaml"), "Wrote copy")
	assert.Contains(t, s.try("restore copy"), "Restored")
}
