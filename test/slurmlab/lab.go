// Package slurmlab gives a test a real Slurm cluster of its own, by the script test/slurm-lab.
//
// The nodes are r1n[1-4] with 8 h100 and r2n[1-4] with 8 a100 in partition gpu, and cloud[1-2] with
// 8 h100, powered down, in partition cloud. Each has 64 CPUs and 512,000 MB. Each version of Slurm is
// unpacked once for the machine, under $SLURM_LAB_CACHE or /var/cache/slurm-lab.
package slurmlab

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Version is a release of Slurm.
type Version string

// The releases that Debian has.
const (
	V2205 Version = "22.05"
	V2411 Version = "24.11"
)

var suites = map[Version]string{V2205: "bookworm", V2411: "trixie"}

// The lab's users. Alice and Bob are plain ones.
const (
	Alice    = "alice"
	Bob      = "bob"
	Operator = "planner"
	Root     = "root"
)

// Options say how a lab differs from the plain one.
type Options struct {
	// Version is 24.11 by default, and Name is site1.
	Version Version
	Name    string
	// Conf is added to slurm.conf.
	Conf string
	// Join shares another lab's slurmdbd, as a federation does.
	Join *Lab
}

// Lab is a running cluster. Its methods fail the test that they are given.
type Lab struct {
	Options
	// Dir is all that jobs see of this machine. They start in its folder "work".
	Dir string
	// URL is that of slurmrestd.
	URL string
}

// EachVersion runs a subtest for each version, side by side, with a lab of its own.
func EachVersion(t *testing.T, o Options, test func(*testing.T, *Lab)) {
	t.Helper()
	for _, version := range []Version{V2205, V2411} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			own := o
			own.Version = version
			test(t, Start(t, own))
		})
	}
}

// Start returns a lab with an empty queue, which ends with the test. It needs root on Debian.
func Start(t *testing.T, o Options) *Lab {
	t.Helper()
	o.Version, o.Name = cmp.Or(o.Version, V2411), cmp.Or(o.Name, "site1")
	require.Contains(t, suites, o.Version, "the lab has no such version of Slurm")
	script := findScript(t)
	port, claim := claimPorts(t)
	defer claim.Close()
	dir, err := os.MkdirTemp("", "slurmlab") //nolint:usetesting // The lab's users could not enter t.TempDir.
	require.NoError(t, err)
	l := &Lab{Options: o, Dir: dir, URL: fmt.Sprintf("http://127.0.0.1:%d", port+1)}

	require.NoError(t, os.Chmod(dir, 0o755))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "etc"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "etc", "extra.conf"), []byte(o.Conf+"\n"), 0o644))
	args := []string{dir, "--suite", suites[o.Version], "--name", o.Name, "--port", strconv.Itoa(port)}
	if o.Join != nil {
		args = append(args, "--join", o.Join.Dir)
	}
	l.keep(t, script, args, claim)
	l.awaitREST(t)
	return l
}

// keep has one process start the lab, and end it once its input closes, so that not even a test that
// is killed leaves a lab behind. It holds the claim on the ports, and its output closes when the start is over.
func (l *Lab) keep(t *testing.T, script string, args []string, claim *os.File) {
	t.Helper()
	const keep = `said=$("$0" up "$@" 2>&1 </dev/null 3<&-) && said=up; trap '' PIPE; printf %s "$said"; exec >/dev/null
		read _; "$0" down "$1" && rm -rf "$1"`
	keeper := exec.Command("sh", append([]string{"-c", keep, script}, args...)...)
	keeper.SysProcAttr, keeper.ExtraFiles = &syscall.SysProcAttr{Setsid: true}, []*os.File{claim}
	input, err := keeper.StdinPipe()
	require.NoError(t, err)
	output, err := keeper.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, keeper.Start())
	t.Cleanup(func() {
		if t.Failed() {
			l.logTails(t)
		}
		assert.NoError(t, input.Close())
		assert.NoError(t, keeper.Wait(), "stop the lab in %s", l.Dir)
	})
	said, err := io.ReadAll(output)
	require.NoError(t, err)
	require.Equal(t, "up", string(said), "the lab did not start")
}

func (l *Lab) logTails(t *testing.T) {
	t.Helper()
	const most = 15
	for _, name := range []string{"init.log", "slurmdbd.log", "slurmctld.log"} {
		if log, err := os.ReadFile(filepath.Join(l.Dir, "log", name)); err == nil {
			lines := strings.Split(strings.TrimSpace(string(log)), "\n")
			t.Logf("the end of %s:\n%s", name, strings.Join(lines[max(0, len(lines)-most):], "\n"))
		}
	}
}

func findScript(t *testing.T) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		script := filepath.Join(dir, "test", "slurm-lab")
		if _, err := os.Stat(script); err == nil {
			return script
		}
	}
	require.FailNow(t, "test/slurm-lab is not above the working directory")
	return ""
}

// claimPorts returns the first of a run of ports, below those that the kernel hands out. The claim is
// a socket on the last one, which the lab does not use: while it is open, other tests keep off the run.
func claimPorts(t *testing.T) (port int, claim *os.File) {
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
