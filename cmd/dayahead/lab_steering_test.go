//go:build e2e

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/planner"
	"dayahead/test/slurmlab"
)

func TestAnOperatorApprovesSteersAndUndoes(t *testing.T) {
	lab := slurmlab.Start(t, slurmlab.Options{})
	o := newUser(t)
	o.env = append(o.env, "PATH="+os.Getenv("PATH"))
	configure := func(user string) {
		o.write("dayahead.yaml", fmt.Sprintf("mode: advisor\niterations: 500\ntick: 1s\nclusters: [{name: main, slurm: {bin_dir: %s}}]\n", lab.Tools(t, user)))
	}
	configure(slurmlab.Bob)
	assert.Regexp(t, `(?s)failed +main dead-man switch.*adminlevel=operator`, o.run("doctor").stdout)
	configure(slurmlab.Operator)
	assert.Regexp(t, `ok +main dead-man switch`, o.succeeds("doctor"))

	const gang = "-N4 --gres=gpu:h100:8 "
	lab.AwaitState(t, lab.Submit(t, slurmlab.Alice, gang+"-t 60"), "RUNNING")
	lab.Submit(t, slurmlab.Alice, gang+"-t 600")
	urgent := lab.Submit(t, slurmlab.Bob, gang+"-t 60 --comment dayahead:deadline=3h")
	// A start time that is taken back leaves the job eligible from then, and Slurm fills in accrue times by itself.
	settings := func() string {
		return regexp.MustCompile(`(Eligible|Accrue)Time=\S+`).ReplaceAllString(strings.Join(lab.Settings(t), "\n"), "")
	}
	before, calls := settings(), lab.Calls(t)
	const ours = "{ squeue -h --name=dayahead-switch; scontrol -o show reservations | sed -n /dayahead_/p; } | wc -l"

	p := o.start("run --listen 127.0.0.1:0")
	p.await("msg=advice")
	var advice []planner.Advice
	require.NoError(t, json.Unmarshal([]byte(o.succeeds("advice --json")), &advice))
	require.Equal(t, urgent, advice[0].For.ID)
	assert.Contains(t, o.succeeds("advice"), "scontrol create reservation=dayahead_"+urgent)
	assert.Empty(t, lab.Calls(t).WritesSince(calls))

	approve := fmt.Sprint("advice approve ", advice[0].ID)
	assert.Contains(t, o.succeeds(approve), "applied")
	o.fails(approve, "no longer open")
	lab.Await(t, ours, "2")
	assert.Regexp(t, "job "+urgent+" +reservation +taken back", o.succeeds("undo"))
	p.await("steering is halted")
	lab.Await(t, ours, "0")
	assert.Equal(t, before, settings())
	p.stop(syscall.SIGTERM)

	o.succeeds("run --once --mode autonomous")
	assert.Equal(t, before, settings(), "the halt outlasts a restart")
	o.succeeds("undo --resume")
	o.succeeds("run --once --mode autonomous")
	assert.NotEqual(t, before, settings())
	o.succeeds("undo")
	lab.Await(t, ours, "0")
	assert.Equal(t, before, settings())
	eligible, err := strconv.ParseInt(strings.TrimSpace(lab.Run(t, slurmlab.Operator, "SLURM_TIME_FORMAT=%s squeue -h -O EligibleTime -j "+urgent)), 10, 64)
	require.NoError(t, err)
	assert.LessOrEqual(t, eligible, time.Now().Unix()+1, "the hold is lifted")
}
