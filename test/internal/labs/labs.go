//go:build e2e

// Package labs has what the labs of Slurm and Kueue share: their ports, and their start and end.
package labs

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Keep has one process start the lab, and end it once its input closes, so that not even a test that
// is killed leaves a lab behind. It holds the claim on the ports, and its output closes when the start is over.
// The first argument is the lab's folder. The ends of the logs are shown if the test fails.
// A start that fails is tried once more. Nothing else in the end-to-end tests is.
func Keep(t testing.TB, script string, args, env []string, claim *os.File, logs ...string) {
	t.Helper()
	const keep = `up() { "$0" up "$@" 2>&1 </dev/null 3<&-; }
		if first=$(up "$@"); then said=up
		elif "$0" down "$1" >/dev/null 2>&1; second=$(up "$@"); then said="up, after a start that failed: $first"
		else said="$first; and again: $second"; fi
		trap '' PIPE; printf %s "$said"; exec >/dev/null
		read _; "$0" down "$1" && rm -rf "$1"`
	keeper := exec.Command("sh", append([]string{"-c", keep, script}, args...)...)
	keeper.SysProcAttr, keeper.ExtraFiles = &syscall.SysProcAttr{Setsid: true}, []*os.File{claim}
	keeper.Env = append(os.Environ(), env...)
	input, err := keeper.StdinPipe()
	require.NoError(t, err)
	output, err := keeper.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, keeper.Start())
	t.Cleanup(func() {
		if t.Failed() {
			logTails(t, logs)
		}
		assert.NoError(t, input.Close())
		assert.NoError(t, keeper.Wait(), "stop the lab in %s", args[0])
	})
	said, err := io.ReadAll(output)
	require.NoError(t, err)
	require.Regexp(t, "^up(,|$)", string(said), "the lab did not start")
	if string(said) != "up" {
		t.Log("the lab is", string(said))
	}
}

func logTails(t testing.TB, logs []string) {
	t.Helper()
	const most = 15
	for _, name := range logs {
		if log, err := os.ReadFile(name); err == nil {
			lines := strings.Split(strings.TrimSpace(string(log)), "\n")
			t.Logf("the end of %s:\n%s", name, strings.Join(lines[max(0, len(lines)-most):], "\n"))
		}
	}
}

// Find returns the path of a file of the repository, such as test/slurm-lab.
func Find(t testing.TB, name string) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	require.FailNow(t, name+" is not above the working directory")
	return ""
}

// ClaimPorts returns the first of a run of ports, below those that the kernel hands out. The claim is
// a socket on the last one, which the lab does not use: while it is open, other tests keep off the run.
func ClaimPorts(t testing.TB) (port int, claim *os.File) {
	t.Helper()
	const first, last, width = 21000, 23000, 25
	for port = first; port < last; port += width {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port + width - 1})
		if err != nil {
			continue
		}
		if allFree(port, width-1) {
			claim, err = listener.File()
		}
		require.NoError(t, errors.Join(err, listener.Close()))
		if claim != nil {
			return port, claim
		}
	}
	require.FailNow(t, "no free ports for a lab", "from %d to %d", first, last)
	return 0, nil
}

func allFree(first, count int) bool {
	for port := first; port < first+count; port++ {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		if err != nil || listener.Close() != nil {
			return false
		}
	}
	return true
}
