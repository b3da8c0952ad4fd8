//go:build e2e

// Package install tests Dayahead as it is shipped: built by make dist or go install, and run outside the checkout.
package install

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	checkout = "../.."
	version  = "1.2.3~rc1"
	patience = 3 * time.Minute
)

// dist is the folder that make dist has filled.
var dist string

func TestMain(m *testing.M) {
	var err error
	if dist, err = os.MkdirTemp("", "dist"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(dist)
	if said, err := exec.Command("make", "-C", checkout, "dist", "DIST="+dist, "VERSION=v"+version).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("make dist: %v\n%s", err, said))
	}
	m.Run()
}

func binary() string { return filepath.Join(dist, "dayahead") }

// run returns both streams of a command that must succeed.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	said, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", cmd, said)
	return string(said)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
}

// server is a Dayahead that serves its pages.
type server struct {
	t          *testing.T
	cmd        *exec.Cmd
	url, token string
	mu         sync.Mutex
	said       strings.Builder
}

var address = regexp.MustCompile(`http://127\.0\.0\.1:\d+/`)

func serve(t *testing.T, cmd *exec.Cmd) *server {
	t.Helper()
	s := &server{t: t, cmd: cmd}
	cmd.Stdout, cmd.Stderr = s, s
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			_, _ = cmd.Process.Kill(), cmd.Wait()
		}
		if t.Failed() {
			t.Log(s.log())
		}
	})
	s.url = s.await(address.String())
	return s
}

func (s *server) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.said.Write(p)
}

func (s *server) log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.said.String()
}

// await returns the first match in what it has said.
func (s *server) await(pattern string) string {
	s.t.Helper()
	wanted := regexp.MustCompile(pattern)
	require.Eventually(s.t, func() bool { return wanted.MatchString(s.log()) }, patience, 50*time.Millisecond, "it does not say %s", pattern)
	return wanted.FindString(s.log())
}

func (s *server) ask(method, path, body string) (status int, answer string) {
	s.t.Helper()
	request, err := http.NewRequest(method, s.url+strings.TrimPrefix(path, "/"), strings.NewReader(body))
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer reply.Body.Close()
	if strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream") {
		first := make([]byte, 1<<16)
		n, _ := reply.Body.Read(first)
		return reply.StatusCode, string(first[:n])
	}
	content, err := io.ReadAll(reply.Body)
	require.NoError(s.t, err)
	return reply.StatusCode, string(content)
}

func (s *server) get(path string) string {
	s.t.Helper()
	status, answer := s.ask(http.MethodGet, path, "")
	require.Equal(s.t, http.StatusOK, status, "%s: %s", path, answer)
	return answer
}

func (s *server) stop() {
	s.t.Helper()
	require.NoError(s.t, s.cmd.Process.Signal(syscall.SIGTERM))
	assert.NoError(s.t, s.cmd.Wait())
}
