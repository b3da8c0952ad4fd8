//go:build e2e

package operator_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner"
	"dayahead/test/slurmlab"
)

// fromInit has dayahead init write the configuration, and only shortens its times to suit jobs of seconds.
func fromInit(t *testing.T, u university) *sidecar {
	t.Helper()
	s := configure(t, u.Lab, "")
	s.env = append(os.Environ(), "PATH="+s.bin+":"+os.Getenv("PATH"), "KUBECONFIG="+s.dir+"/none")
	s.do("init --force")
	written := regexp.MustCompile(`(?m)^schedule:.*$`).ReplaceAllString(s.read("dayahead.yaml"), "")
	s.write("dayahead.yaml", written+shortSlot+quickCycles)
	return s
}

// drawJob returns a job of one of six users. Scavengers run until they are preempted, and the others for some seconds.
func drawJob(dice *rand.Rand, u university) (user, options string) {
	pick := func(words ...string) string { return words[dice.IntN(len(words))] }
	user = pick(alice, bob, lp, mail, news, "uucp")
	options = fmt.Sprintf("--gres=gpu:%s:%s -N %s ", pick("h100", "a100"), pick("8", "8", "8", "4", "2"), pick("1", "1", "1", "1", "2", "4"))
	work := fmt.Sprintf("-t %s --wrap 'sleep %d' ", pick("1", "2", "10", "30"), 8+dice.IntN(30))
	switch kind := dice.IntN(10); {
	case kind < 3:
		return user, options + pick(u.scavenger, u.scavkill) + "-t 50"
	case kind < 4:
		return user, options + work + "-q high"
	case kind < 6:
		return user, options + work + "--comment=dayahead:deadline=" + pick("5m", "15m", "40m")
	}
	return user, options + work
}

// run is one in Slurm's accounting.
type run struct {
	id, qos, gpus    string
	nodes            int
	submitted, start time.Time
	preempted        bool
}

func runsOf(t *testing.T, u university) (runs []run) {
	for line := range strings.Lines(u.Run(t, root, "sacct -anXDP -S now-1hour -o jobid,qos,reqtres,nnodes,submit,start,state")) {
		row := strings.Split(strings.TrimSpace(line), "|")
		r := run{id: row[0], qos: row[1], gpus: regexp.MustCompile(`gpu:\w+`).FindString(row[2]), submitted: epoch(t, row[4]), preempted: row[6] == "PREEMPTED"}
		r.nodes, _ = strconv.Atoi(row[3])
		if _, err := strconv.Atoi(row[5]); err == nil {
			r.start = epoch(t, row[5])
		}
		runs = append(runs, r)
	}
	return runs
}

// boostedAt reports whether the journal, which has the newest write first, shows a boost in force on a job at a time.
func boostedAt(journal []planner.Write, id string, at time.Time) bool {
	i := slices.IndexFunc(journal, func(w planner.Write) bool {
		return w.Job.ID == id && w.Kind == model.ActionPriority && w.Outcome == planner.WriteDone && w.At.Before(at)
	})
	return i >= 0 && journal[i].New != "0"
}

func TestAMixedWorkloadAtAUniversity(t *testing.T) {
	t.Parallel()
	for seed, by := range []slurmlab.Preemption{slurmlab.ByQOS, slurmlab.ByPartition} {
		t.Run(string(by), func(t *testing.T) {
			t.Parallel()
			u := newUniversity(t, slurmlab.V2411, by)
			showOnFailure(t, u.Lab)
			steerWorkload(t, u, rand.New(rand.NewPCG(uint64(seed), 13)))
		})
	}
}

func steerWorkload(t *testing.T, u university, dice *rand.Rand) {
	// Scavengers begin with a rack, and a job at the end is sure to be boosted. So the test cannot pass for lack of either.
	u.singles(t, 4, news, a100+u.scavkill+"-t 50")
	s := fromInit(t, u).start("autonomous")
	for range 70 {
		user, options := drawJob(dice, u)
		u.Submit(t, user, options)
		time.Sleep(time.Duration(dice.IntN(3000)) * time.Millisecond)
	}
	const boosts = "sprio -h -o %S | { grep -vcw 0 || true; }"
	eventually(t, "a boost to be in force", func() bool {
		u.Submit(t, alice, h100+"-t 1 --nice=1000 --comment=dayahead:deadline=30m --wrap 'sleep 20'")
		s.awaitCycles(1)
		return u.Run(t, root, boosts) != "0"
	})
	journal := s.journal()
	s.do("undo")

	assert.Equal(t, "0", u.Run(t, root, boosts))
	assert.Empty(t, u.Run(t, root, "sacctmgr -nP show reservation start=now-1hour format=name"), "no node was ever kept")
	waiting := 0
	for line := range strings.Lines(u.Run(t, root, "squeue -h -t PD -O 'JobID: ,SubmitTime: ,AccrueTime: ,RestartCnt: ,Nice:'")) {
		row := strings.Fields(line)
		assert.Contains(t, []string{"0", "1000"}, row[4], "the nice of job %s", row[0])
		if row[3] == "0" { // A requeue begins the age anew.
			assert.WithinDuration(t, epoch(t, row[1]), epoch(t, row[2]), 2*time.Second, "the age of job %s", row[0])
			waiting++
		}
	}
	assert.NotRegexp(t, `StartTime=uts.*\n`, regexp.MustCompile(`(?m)^.*job=(`+strings.Join(switchIDs(t, u), "|")+`) .*\n`).ReplaceAllString(s.read("writes"), ""), "no job was held")

	log, err := os.ReadFile(u.Dir + "/log/slurmctld.log")
	require.NoError(t, err)
	preemptions := regexp.MustCompile(`preempted JobId=(\d+) has been \w+ to reclaim resources for JobId=(\d+)`).FindAllStringSubmatch(string(log), -1)
	require.NotEmpty(t, preemptions)
	runs, boosted := runsOf(t, u), 0
	for _, p := range preemptions {
		assert.NotContains(t, switchIDs(t, u), p[2], "the dead-man switch preempted")
		by := runs[slices.IndexFunc(runs, func(r run) bool { return r.id == p[2] })]
		if by.start.IsZero() || !boostedAt(journal, by.id, by.start) {
			continue
		}
		// The boost decided if it took the job past a smaller one, which might have done without the victim's GPUs.
		boosted++
		assert.False(t, slices.ContainsFunc(runs, func(r run) bool {
			passed := r.submitted.Before(by.submitted) && (r.start.IsZero() || r.start.After(by.start))
			return passed && r.qos == by.qos && r.gpus == by.gpus && r.nodes < by.nodes
		}), "job %s was boosted, and preempted job %s", p[2], p[1])
	}
	t.Logf("%d runs, %d writes, %d preemptions of which %d by a job with a boost; %d waiting jobs have their age", len(runs), len(journal), len(preemptions), boosted, waiting)
}

func switchIDs(t *testing.T, u university) []string {
	return strings.Fields(u.Run(t, root, "sacct -anX -S now-1hour --name=dayahead-switch -o jobid; squeue -h -t all -n dayahead-switch -o %i"))
}
