//go:build e2e

package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/test/slurmlab"
)

func TestSubmitChoosesBetweenIndependentClusters(t *testing.T) {
	home, other := slurmlab.Start(t, slurmlab.Options{}), slurmlab.Start(t, slurmlab.Options{Name: "site2", Version: slurmlab.V2205})
	home.AwaitState(t, home.Submit(t, slurmlab.Bob, "-N8 --gres=gpu:8 -t 300"), "RUNNING")
	waiting := home.Submit(t, slurmlab.Bob, "--gres=gpu:8 -t 60")
	home.Run(t, slurmlab.Root, "scontrol create partition=homely nodes=r1n[1-4]")
	as := func(name string) *user {
		u := newUser(t)
		u.env = append(u.env, "PATH="+home.Tools(t, name)+":"+os.Getenv("PATH"))
		return u.write("dayahead.yaml", fmt.Sprintf("iterations: 500\nclusters: [{name: home}, {name: other, slurm: {bin_dir: %s}}]\n", other.Tools(t, name)))
	}
	sidecar := as(slurmlab.Operator).start("run --listen 127.0.0.1:0")
	alice := as(slurmlab.Alice)
	alice.env = append(alice.env, "DAYAHEAD_SERVER="+address.FindString(sidecar.await("started")))
	sidecar.await("msg=planned")

	assert.Regexp(t, `(?s)Job home/\d+ is waiting.*Starts .*\(from .*that it may use is free.*Would help +site other`, alice.succeeds("why "+waiting))
	assert.Regexp(t, `(?s)waiting -\d.*home/`+waiting+` .*starts `, alice.succeeds("what-if --add-racks home/8xh100=1"))
	alice.fails("what-if --lose-nodes r9n9", `there is no node "r9n9"`)

	alice.stdin = "#!/bin/sh\n#SBATCH --gres=gpu:8 -t 30\n#SBATCH --comment=dayahead:sites=any\nsleep 600\n"
	moved := alice.run("submit --parsable -J moved")
	assert.Equal(t, "dayahead: submitting to cluster other\n", moved.stderr)
	other.AwaitState(t, strings.TrimSpace(moved.stdout), "RUNNING")

	assert.Contains(t, alice.succeeds("submit -J stays --gres=gpu:8 -t 30 --wrap true"), "Submitted batch job")
	assert.Contains(t, alice.run("submit -J refused -p homely").stderr, "did not accept a trial")
	wrong := alice.run("submit -J wrong -p nowhere")
	assert.Equal(t, 1, wrong.status)
	assert.Contains(t, wrong.stderr, "sbatch: error: invalid partition")

	sidecar.stop(syscall.SIGTERM)
	assert.Contains(t, alice.run("submit -J alone").stderr, "submitting with plain sbatch: no answer")

	const names = "squeue -h -u alice -t all -o %j | sort | xargs"
	assert.Equal(t, "alone refused stays", home.Run(t, slurmlab.Root, names))
	assert.Equal(t, "moved", other.Run(t, slurmlab.Root, names))
}
