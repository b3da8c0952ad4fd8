//go:build e2e

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// operator is a user with the tools of a real Slurm on PATH.
type operator struct{ *user }

func newOperator(t *testing.T) operator {
	t.Helper()
	// The lab's users must be able to enter its folder, which t.TempDir would not let them.
	dir, err := os.MkdirTemp("", "lab") //nolint:usetesting // See above.
	require.NoError(t, err)
	require.NoError(t, os.Chmod(dir, 0o755))
	lab := func(args ...string) {
		output, err := exec.Command("../../test/slurm-lab", args...).CombinedOutput()
		require.NoError(t, err, string(output))
	}
	t.Cleanup(func() {
		lab("down", dir)
		assert.NoError(t, os.RemoveAll(dir))
	})
	lab("up", dir, "--suite", "trixie", "--port", "18600")
	u := newUser(t)
	u.env = append(u.env, "PATH="+filepath.Join(dir, "bin")+":"+os.Getenv("PATH"), "LAB="+dir)
	return operator{u}
}

func (o operator) shell(script string) string {
	o.t.Helper()
	cmd := exec.Command("bash", "-ec", `cd "$LAB/work"; `+script)
	cmd.Env = o.env
	output, err := cmd.Output()
	require.NoError(o.t, err, script)
	return string(output)
}

func TestAnOperatorsFirstMinutes(t *testing.T) {
	o := newOperator(t)
	o.shell(`for name in first second; do LAB_USER=alice sbatch -J $name -N4 --gres=gpu:h100:8 -t 60 --wrap 'sleep 600'; done`)

	assert.Contains(t, o.succeeds("init"), "site1 (Slurm 24.11")
	written := contentOf(t, filepath.Join(o.dir, "dayahead.yaml")) + "iterations: 500\n"
	o.write("dayahead.yaml", written)
	assert.Regexp(t, `warning +model +cloud pool \S+ has no price`, o.succeeds("doctor"))

	o.write("live.json", o.succeeds("snapshot"))
	assert.Contains(t, o.succeeds("plan live.json --iterations 500"), "2 jobs")
	assert.Contains(t, o.succeeds("snapshot --json=false"), "IN USE")
	assert.Contains(t, o.succeeds("run --once"), "Against the scheduler")

	o.write("jobs.json", o.shell("squeue --json")).write("nodes.json", o.shell("scontrol show nodes --json"))
	o.write("saved.json", o.succeeds("snapshot --slurm-jobs jobs.json --slurm-nodes nodes.json"))
	assert.Contains(t, o.succeeds("plan saved.json --iterations 500"), "2 jobs")

	p := o.start("run --listen 127.0.0.1:0")
	url := address.FindString(p.await("started"))
	p.await("msg=planned")
	assert.Contains(t, fetch(t, url+"?q=second"), "second · default")
	p.stop(syscall.SIGTERM)

	o.write("dayahead.yaml", "cloud:\n  clod: {per_gpu_hour: 4}\n"+written)
	for _, line := range []string{"doctor", "snapshot", "run --once"} {
		got := o.run(line)
		assert.Equal(t, 1, got.status, line)
		assert.Regexp(t, `dayahead.yaml:2: cloud: there is no pool.*"clod"`, got.stdout+got.stderr, line)
	}

	o.succeeds("init --force")
	o.succeeds("doctor")
}
