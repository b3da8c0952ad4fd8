//go:build e2e

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/test/slurmlab"
)

// TestTheReadmesCommands types each line into a shell, and adds only a free port.
func TestTheReadmesCommands(t *testing.T) {
	lab := slurmlab.Start(t, slurmlab.Options{})
	past := lab.Submit(t, slurmlab.Alice, "--gres=gpu:8 -t 5 --wrap 'sleep 2'")
	lab.Await(t, "sacct -nXP -o State -j "+past, "COMPLETED")
	lab.Submit(t, slurmlab.Alice, "--gres=gpu:8 -t 60 -J present")
	waiting := lab.Submit(t, slurmlab.Alice, "--gres=gpu:8 -t 60 --begin=now+1hour")
	home, installed := t.TempDir(), t.TempDir()
	env := append(os.Environ(), "GOBIN="+installed, "LISTEN=127.0.0.1:0", "KUBECONFIG="+os.DevNull,
		"PATH="+installed+":"+lab.Tools(t, slurmlab.Operator)+":"+os.Getenv("PATH"))
	shell := func(dir, line string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", line)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, env, &syscall.SysProcAttr{Setpgid: true}
		return cmd
	}

	lines := found(`(?m)^([^#\n]*[^#\s])`, strings.Join(blocks("sh", contentOf(t, repository+"/README.md")), ""))
	require.Subset(t, lines, []string{"make demo", "make test", "dayahead run", "dayahead queue"})
	for _, line := range lines {
		switch line {
		case "make test":
			assert.Regexp(t, `(?m)^make .*\btest\b`, contentOf(t, repository+"/.ci/run"), "CI runs this one")
		case "make demo":
			url, stop := servePages(t, shell(repository, line))
			assert.Contains(t, firstTimeline(t, url), "fra-h100")
			stop()
		case "dayahead run":
			url, _ := servePages(t, shell(home, line+" --listen $LISTEN"))
			assert.Contains(t, firstTimeline(t, url), `"name":"present"`)
			env = append(env, "DAYAHEAD_SERVER="+url)
		case "dayahead queue":
			output, err := shell(home, line).CombinedOutput()
			require.NoError(t, err, "%s", output)
			assert.Regexp(t, `(?m)^\S*\b`+waiting+` .*alice`, string(output))
		default:
			dir := repository
			if strings.HasPrefix(line, "dayahead ") {
				dir = home
			}
			output, err := shell(dir, line).CombinedOutput()
			require.NoError(t, err, "%s\n%s", line, output)
		}
	}
	assert.Contains(t, contentOf(t, filepath.Join(home, "jobs.csv")), "\n"+past+",")
	assert.Contains(t, contentOf(t, filepath.Join(home, "report.html")), "greedy")
}

// servePages starts a command that serves the pages. It runs until stop is called or the test ends.
func servePages(t *testing.T, cmd *exec.Cmd) (url string, stop func()) {
	t.Helper()
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	cmd.Cancel = nil // Cancel would kill only the shell. stop ends its children too.
	require.NoError(t, cmd.Start())
	stop = sync.OnceFunc(func() {
		assert.NoError(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
		_ = cmd.Wait() // make and the shell report the interrupt.
	})
	t.Cleanup(stop)
	p := process{t, cmd, bufio.NewReader(output)}
	url = address.FindString(p.await("http://127.0.0.1"))
	go func() { _, _ = io.Copy(io.Discard, p.output) }()
	return url, stop
}

// firstTimeline waits until the server has a plan.
func firstTimeline(t *testing.T, url string) string {
	t.Helper()
	for end := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if timeline := fetch(t, url+"api/v1/timeline"); !strings.Contains(timeline, `"error"`) || time.Now().After(end) {
			return timeline
		}
	}
}
