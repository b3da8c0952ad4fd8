//go:build e2e

package slurmlab

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/test/internal/labs"
)

// Try runs a shell script inside the lab, with times as epochs. It returns standard output without
// its last line break, or an error that quotes standard error.
func (l *Lab) Try(user, script string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(filepath.Join(l.Dir, "bin", "lab-exec"), "bash", "-eo", "pipefail", "-c", script)
	cmd.Env, cmd.Stderr = []string{"PATH=" + os.Getenv("PATH"), "LAB_USER=" + user, "SLURM_TIME_FORMAT=%s"}, &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", script, err, stderr.String())
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// Run is Try for a script that must succeed.
func (l *Lab) Run(t *testing.T, user, script string) string {
	t.Helper()
	output, err := l.Try(user, script)
	require.NoError(t, err)
	return output
}

// Submit queues a job and returns its id. The job sleeps, unless the options of sbatch have a --wrap or a script.
func (l *Lab) Submit(t *testing.T, user, options string) string {
	t.Helper()
	if !strings.Contains(options, "--wrap") && !strings.Contains(options, ".sbatch") {
		options += " --wrap 'sleep infinity'"
	}
	id, _, _ := strings.Cut(l.Run(t, user, "sbatch --parsable "+options), ";")
	return id
}

// Await runs a script as root until it prints what is wanted.
func (l *Lab) Await(t *testing.T, script, want string) {
	t.Helper()
	await(t, func() error {
		got, err := l.Try(Root, script)
		if err == nil && got != want {
			err = fmt.Errorf("%s: got %q, want %q", script, got, want)
		}
		return err
	})
}

// AwaitState waits until a job, or each listed task of an array, is in a state such as RUNNING.
func (l *Lab) AwaitState(t *testing.T, id, state string) {
	t.Helper()
	l.Await(t, "squeue --noheader --states=all --format=%T --jobs="+id+" | sort -u", state)
}

// Checkpointing returns options of sbatch for a job that counts its seconds in a file, by the example
// script in deploy, and ends when the count is reached. Each run logs the count that it starts from,
// and the time of its signal in NAME.signals.
func (l *Lab) Checkpointing(t *testing.T, name string, seconds int) string {
	t.Helper()
	const count = `#!/bin/bash
trap 'date +%s >>$1.signals; echo $n >$1.count; exit 75' USR1
n=$(cat $1.count 2>/dev/null || echo 0)
echo "from $n" >>$1.log
while ((n < $2)); do sleep 1 & wait $!; ((++n)); done
`
	example, err := os.ReadFile(labs.Find(t, "deploy/checkpoint.sbatch"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(l.Dir, "work", "checkpoint.sbatch"), example, 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(l.Dir, "work", name+".sh"), []byte(count), 0o644))
	return fmt.Sprintf("checkpoint.sbatch bash %s.sh %[1]s %d", name, seconds)
}

// Federate starts a second cluster, site2, and forms a federation of the two.
func (l *Lab) Federate(t *testing.T) *Lab {
	t.Helper()
	other := Start(t, Options{Version: l.Version, Name: "site2", Join: l})
	l.Run(t, Root, "sacctmgr -i add federation both clusters="+l.Name+",site2")
	for _, member := range []*Lab{l, other} {
		member.Await(t, "scontrol show federation | grep -c 'Sibling:.*PersistConnSend/Recv:Yes/Yes Synced:Yes'", "1")
	}
	return other
}

// Token returns a user's JWT for slurmrestd.
func (l *Lab) Token(t *testing.T, user string) string {
	t.Helper()
	return strings.TrimPrefix(l.Run(t, Root, "scontrol token lifespan=86400 username="+user), "SLURM_JWT=")
}

// Tools returns a folder with squeue, scontrol and the rest, which run as a user.
func (l *Lab) Tools(t *testing.T, user string) string {
	t.Helper()
	tools, err := filepath.Glob(filepath.Join(l.Dir, "bin", "s*"))
	require.NoError(t, err)
	// A shell writes them: a file that this process has just written may be open in a child, and so not run.
	dir := t.TempDir()
	const write = `for tool; do printf '#!/bin/sh\nLAB_USER=%s exec %s "$@"\n' "$0" "$tool" >"${tool##*/}"; done; chmod +x ./*`
	cmd := exec.Command("sh", append([]string{"-ec", write, user}, tools...)...)
	cmd.Dir = dir
	require.NoError(t, cmd.Run())
	return dir
}

// TopologyFile returns the path of topology.conf, since slurmrestd tells no topology.
func (l *Lab) TopologyFile() string { return filepath.Join(l.Dir, "etc", "topology.conf") }

func (l *Lab) awaitREST(t *testing.T) {
	t.Helper()
	await(t, func() error {
		conn, err := net.Dial("tcp", strings.TrimPrefix(l.URL, "http://"))
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func await(t *testing.T, try func() error) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			require.NoError(t, err, "gave up waiting")
		}
		time.Sleep(250 * time.Millisecond)
	}
}
