//go:build e2e

package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/test/slurmlab"
)

func TestAnOperatorsFirstMinutes(t *testing.T) {
	lab := slurmlab.Start(t, slurmlab.Options{})
	o := newUser(t)
	o.env = append(o.env, "PATH="+lab.Tools(t, slurmlab.Operator)+":"+os.Getenv("PATH"))
	for _, name := range []string{"first", "second"} {
		lab.Submit(t, slurmlab.Alice, "-N4 --gres=gpu:h100:8 -t 60 -J "+name)
	}

	assert.Contains(t, o.succeeds("init"), "site1 (Slurm 24.11")
	written := contentOf(t, filepath.Join(o.dir, "dayahead.yaml")) + "iterations: 500\n"
	o.write("dayahead.yaml", written)
	assert.Regexp(t, `warning +model +cloud pool \S+ has no price`, o.succeeds("doctor"))

	o.write("live.json", o.succeeds("snapshot"))
	assert.Contains(t, o.succeeds("plan live.json --iterations 500"), "2 jobs")
	assert.Contains(t, o.succeeds("snapshot --json=false"), "IN USE")
	assert.Contains(t, o.succeeds("run --once"), "Against the scheduler")

	o.write("jobs.json", lab.Run(t, slurmlab.Operator, "squeue --json"))
	o.write("nodes.json", lab.Run(t, slurmlab.Operator, "scontrol show nodes --json"))
	o.write("saved.json", o.succeeds("snapshot --slurm-jobs jobs.json --slurm-nodes nodes.json"))
	assert.Contains(t, o.succeeds("plan saved.json --iterations 500"), "2 jobs")

	p := o.start("run --listen 127.0.0.1:0")
	url := address.FindString(p.await("started"))
	p.await("msg=planned")
	assert.Contains(t, fetch(t, url+"api/v1/timeline"), `"name":"second"`)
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
