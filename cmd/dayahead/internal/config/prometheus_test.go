package config

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/prometheus"
	"dayahead/model"
)

func TestPrometheusGetsTheTokenOfAFileOrTheEnvironment(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+secret {
			http.Error(w, "let in", http.StatusTeapot)
		}
	}))
	defer server.Close()
	t.Setenv("GPU_TOKEN", secret)
	state := model.State{Jobs: []model.Observed{{Phase: model.PhaseRunning, Started: time.Now().Add(-time.Hour), Holds: []model.Hold{{Node: "n1", GPUs: 1}}}}}
	for keys, want := range map[string]string{
		"token_file: token": "let in", "token_env: GPU_TOKEN": "let in", "token_file: none": "no such file", "token_env: GPU_NONE": "does not hold one token",
	} {
		c := mustLoad(t, "clusters: [{name: fra, prometheus: {url: '"+server.URL+"', "+keys+"}}]\n")
		require.NoError(t, os.WriteFile("token", []byte(secret+"\r\n"), 0o600))
		meter, err := c.Clusters[0].Meter()
		require.NoError(t, err)
		_, err = meter.Measure(t.Context(), &state, time.Now())
		assert.ErrorContains(t, err, want, keys)
	}
}

func TestFaultsUnderPrometheusHaveTheirKeys(t *testing.T) {
	_, err := load(t, "clusters:\n  - name: fra\n    prometheus:\n      selector: east\n      token_file: "+secret+"\n")
	for _, key := range []string{"url", "selector", "token_file"} {
		require.ErrorContains(t, err, "clusters[0].prometheus."+key)
	}
	assert.NotContains(t, err.Error(), secret)
}

// checkOf returns what dayahead doctor would say of the first cluster's Prometheus.
func checkOf(t *testing.T, c Config) string {
	t.Helper()
	meter, err := c.Clusters[0].Meter()
	require.NoError(t, err)
	_, err = meter.(*prometheus.Meter).Check(t.Context(), time.Now())
	require.Error(t, err)
	return err.Error()
}

func TestPrometheusGetsAPasswordAndHeadersThatNoErrorShows(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		got := []string{user, password, r.Header.Get("X-Scope-OrgID"), r.Header.Get("X-Api-Key")}
		assert.Equal(t, []string{"ada", "open sesame", "research", secret}, got)
		http.Error(w, strings.Join(append(got, r.Header.Get("Authorization")), " "), http.StatusBadGateway)
	}))
	defer server.Close()
	t.Setenv("GPU_PASSWORD", "open sesame")
	for _, password := range []string{"password_file: password", "password_env: GPU_PASSWORD"} {
		c := mustLoad(t, "clusters: [{name: fra, prometheus: {url: '"+server.URL+"', user: ada, "+password+
			", headers: {X-Scope-OrgID: research}, header_files: {X-Api-Key: key}}}]\n")
		require.NoError(t, os.WriteFile("password", []byte("open sesame\n"), 0o600))
		require.NoError(t, os.WriteFile("key", []byte(secret+"\n"), 0o600))
		assert.Contains(t, checkOf(t, c), `"ada [password] [X-Scope-OrgID] [X-Api-Key] Basic [password]"`)
	}
}

func TestPrometheusGetsTheClientsCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "let in", http.StatusTeapot)
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	c := mustLoad(t, "clusters: [{name: fra, prometheus: {url: '"+server.URL+"', ca_file: cert, cert_file: cert, key_file: key}}]\n")
	// The server's own pair serves the client too.
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("cert", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	_, err = c.Clusters[0].Meter()
	require.ErrorContains(t, err, "key_file")
	require.NoError(t, os.WriteFile("key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	assert.Contains(t, checkOf(t, c), "let in")
}

func TestCredentialsThatCannotWorkAreExplained(t *testing.T) {
	for keys, want := range map[string]string{
		"user: ada":        "it has no password",
		"password_file: p": "a password needs a user",
		"user: ada, password_env: P, token_env: T":          "a token is set too",
		"user: ada, password: hunter2":                      "password_file or password_env",
		"headers: {Authorization: Bearer hunter2}":          "a secret does not belong",
		"headers: 'X-Api-Key: hunter2'":                     "is not a section",
		"headers: {'X Y': a}":                               "not the name of a header",
		"headers: {X-A: a}, header_files: {x-a: file}":      "sets this header too",
		"token_env: T, header_files: {Authorization: file}": "sets this header too",
		"cert_file: c":              "needs key_file",
		"cert_file: c, key_file: k": "https://",
	} {
		_, err := load(t, "clusters: [{name: fra, prometheus: {url: 'http://127.0.0.1:9090', "+keys+"}}]\n")
		require.ErrorContains(t, err, want, keys)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
