//go:build e2e

package operator_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/test/slurmlab"
)

// university is a lab with fair share, limits and preemption. A user may have 32 GPUs in the QOS normal, and 32 in high.
type university struct {
	*slurmlab.Lab
	// scavenger and scavkill are the options of sbatch for jobs that others preempt. The second kind is then cancelled.
	scavenger, scavkill string
}

// The university's further users.
const lp, mail, news = "lp", "mail", "news"

func newUniversity(t *testing.T, version slurmlab.Version, by slurmlab.Preemption) university {
	t.Helper()
	return newUniversityWith(t, version, by, quickScheduler)
}

func newUniversityWith(t *testing.T, version slurmlab.Version, by slurmlab.Preemption, scheduler string) university {
	t.Helper()
	lab := slurmlab.Start(t, slurmlab.Options{Version: version, University: by, Conf: scheduler})
	if by == slurmlab.ByPartition {
		return university{lab, "-p scav -q scavenger ", "-p scav -q scavkill "}
	}
	return university{lab, "-q scavenger ", "-q scavkill "}
}

type universityCase struct {
	name string
	run  func(*testing.T, university)
}

// runEach gives each case the empty cluster, and a sidecar of its own.
func (u university) runEach(t *testing.T, cases ...universityCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Cleanup(func() {
				u.Await(t, "squeue -h -o %A | xargs -r scancel; squeue -h | wc -l", "0")
				u.Run(t, root, `rm -f gate trainer.*; for r in $(scontrol -o show reservations | grep -o 'dayahead_[a-z0-9_]*' || true); do scontrol delete reservation=$r; done`)
			})
			showOnFailure(t, u.Lab)
			c.run(t, u)
		})
	}
}

// singles starts so many jobs of one node each.
func (u university) singles(t *testing.T, n int, user, options string) (ids []string) {
	t.Helper()
	for range n {
		ids = append(ids, u.Submit(t, user, options))
	}
	u.AwaitState(t, strings.Join(ids, ","), "RUNNING")
	return ids
}

func (u university) stillRun(t *testing.T, ids ...string) {
	t.Helper()
	for _, id := range ids {
		assert.Equal(t, "RUNNING 0", show(t, u.Lab, id, "State", "RestartCnt"), "job %s", id)
	}
}

func (u university) siteFactor(t *testing.T, id string) string {
	return strings.TrimSpace(u.Run(t, root, "sprio -h -o %S -j "+id))
}

func (u university) priority(t *testing.T, id string) int {
	t.Helper()
	priority, err := strconv.Atoi(show(t, u.Lab, id, "PriorityLong"))
	require.NoError(t, err)
	return priority
}

func TestNoHarmAtAUniversity(t *testing.T) {
	t.Parallel()
	for name, site := range map[string]slurmlab.Options{
		"24.11 by QOS":       {Version: slurmlab.V2411, University: slurmlab.ByQOS},
		"24.11 by partition": {Version: slurmlab.V2411, University: slurmlab.ByPartition},
		"22.05 by QOS":       {Version: slurmlab.V2205, University: slurmlab.ByQOS},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newUniversityWith(t, site.Version, site.University, shortSighted).runEach(t,
				universityCase{"doctor names the levers in shadow mode", doctorNamesTheLevers},
				universityCase{"a job that may preempt is not held", aPreemptorStartsOnTime},
				universityCase{"an idle node is not kept from a job that would preempt", anIdleNodeStaysOpen},
				universityCase{"the dead-man switch preempts nobody", theSwitchWaitsForACPU},
				universityCase{"a gang keeps its age", func(t *testing.T, u university) { aGangKeepsItsAge(t, u, "") }},
				universityCase{"no node is kept for a scavenger", func(t *testing.T, u university) { aScavengerGetsNoNode(t, u, "") }},
				universityCase{"a deadline passes its own QOS and no higher one", aDeadlineKeepsToItsQOS},
				universityCase{"no job is passed that would then preempt", aPassedJobDoesNotPreempt},
				universityCase{"an opted-in job is paused for a deadline", aPauseStillSavesADeadline},
			)
		})
	}
}

func doctorNamesTheLevers(t *testing.T, u university) {
	s := configure(t, u.Lab, "listen: 127.0.0.1:0\n")
	calls := u.Calls(t)
	said := s.do("doctor")
	assert.Empty(t, u.Calls(t).WritesSince(calls))
	for _, line := range []string{
		`lever priority +works\n`, `lever pause +works\n`, `lever start_time +off: .*erases a job's age.*\n +-> PriorityFlags=ACCRUE_ALWAYS`,
		`lever reservation +off: .*preempts a running job instead\n +-> slurm.accept_preemptions`,
		`lever placement +works, except in (QOS high, normal|partition debug, gpu): `,
	} {
		assert.Regexp(t, line, said)
	}
	assert.NotContains(t, said, "anyone may claim")
	s.write("dayahead.yaml", s.read("dayahead.yaml")+"mode: advisor\n")
	assert.Regexp(t, `warning +site1 rules +anyone may claim a deadline`, s.do("doctor"))
}

func aPreemptorStartsOnTime(t *testing.T, u university) {
	scavengers := u.singles(t, 3, news, h100+u.scavenger+"-t 50")
	short := running(t, u.Lab, bob, h100+"-t 1"+gated)
	gang := u.Submit(t, alice, h100+"-q high -N 4 -t 30")
	s := configure(t, u.Lab, quickCycles)
	plan := s.plan()
	assert.WithinDuration(t, when(t, u.Lab, short, "EndTime"), plan[gang].Start, 10*time.Second)
	for _, id := range scavengers {
		assert.Equal(t, plan[gang].Start, plan[id].Preempted)
		assert.Contains(t, plan[id].Reason, "preempt it for job "+gang)
	}

	s.start("autonomous").awaitCycles(1)
	assert.Regexp(t, `Is preempted .*(?s:.*)preempt it for job `+gang, s.ask("why "+scavengers[0]))
	openGate(t, u.Lab)
	awaitState(t, u.Lab, gang, "RUNNING")
	assert.Less(t, when(t, u.Lab, gang, "StartTime").Sub(when(t, u.Lab, short, "EndTime")), 45*time.Second)
	assert.NotRegexp(t, `job=`+gang+` |dayahead_`, s.read("writes"))
}

// gangWaitsForARack leaves one A100 node idle, for which a gang waits, and has scavengers on all the H100s.
func gangWaitsForARack(t *testing.T, u university) (gang string, scavengers []string) {
	running(t, u.Lab, bob, a100+"-N 3 -t 20")
	scavengers = u.singles(t, 4, news, h100+u.scavkill+"-t 50")
	return u.Submit(t, alice, a100+"-N 4 -t 20"), scavengers
}

const anyNodeForAnHour = "-q high --gres=gpu:8 -t 60"

func anIdleNodeStaysOpen(t *testing.T, u university) {
	_, scavengers := gangWaitsForARack(t, u)
	s := configure(t, u.Lab, quickCycles).start("autonomous")
	s.awaitCycles(2)
	high := running(t, u.Lab, alice, anyNodeForAnHour)
	assert.Regexp(t, "^r2n", show(t, u.Lab, high, "NodeList"))
	u.stillRun(t, scavengers...)
	assert.NotContains(t, s.read("writes"), "reservation")
}

// urgentBehindAnOlderJob queues two jobs of one user for a full rack of H100s.
func urgentBehindAnOlderJob(t *testing.T, u university) (urgent string) {
	u.Submit(t, alice, h100+"-t 120")
	return u.Submit(t, alice, h100+"-t 1 --nice=100 --comment=dayahead:deadline=7m --wrap true")
}

func theSwitchWaitsForACPU(t *testing.T, u university) {
	running(t, u.Lab, bob, h100+"--exclusive -N 3 -t 60")
	running(t, u.Lab, bob, h100+"--exclusive -t 4")
	scavengers := u.singles(t, 4, news, a100+u.scavkill+"--exclusive -t 50")
	urgent := urgentBehindAnOlderJob(t, u)
	s := configure(t, u.Lab, quickCycles).start("autonomous")
	eventually(t, "a boost", func() bool { return u.siteFactor(t, urgent) != "0" })
	s.awaitCycles(1)
	require.NoError(t, s.process.Process.Kill())

	time.Sleep(time.Second) // A command that it had begun may still land.
	u.Run(t, root, "for id in $(squeue -h -n dayahead-switch -o %i); do scontrol update job=$id StartTime=now; done")
	time.Sleep(8 * time.Second)
	u.stillRun(t, scavengers...)
	assert.Equal(t, "PENDING", u.Run(t, root, "squeue -h -n dayahead-switch -o %T | sort -u"))
	u.Run(t, root, "scancel "+scavengers[0])
	eventually(t, "the switch to take the boost back", func() bool { return u.siteFactor(t, urgent) == "0" })
	u.stillRun(t, scavengers[1:]...)
}

func aGangKeepsItsAge(t *testing.T, u university, slurmKeys string) {
	running(t, u.Lab, bob, a100+"-N 4 -t 20")
	gang := u.Submit(t, alice, a100+"-N 4 -t 20")
	u.Await(t, "(($(squeue -h -O AccrueTime: -j "+gang+") < $(date +%s) - 1)) && echo aged", "aged")
	since := when(t, u.Lab, gang, "AccrueTime")
	s := configure(t, u.Lab, quickCycles).with(slurmKeys).start("autonomous")
	if slurmKeys != "" {
		u.Await(t, "squeue -h -o %v -j "+gang, "dayahead_"+gang)
	}
	s.awaitCycles(2)
	s.do("undo")
	assert.Equal(t, since, when(t, u.Lab, gang, "AccrueTime"))
	assert.NotContains(t, s.read("writes"), "job="+gang+" StartTime")
}

func aScavengerGetsNoNode(t *testing.T, u university, slurmKeys string) {
	running(t, u.Lab, bob, h100+"-N 3 -t 60")
	running(t, u.Lab, bob, h100+"-t 2"+gated)
	scavenger := u.Submit(t, news, h100+u.scavenger+"-t 2 --comment=dayahead:deadline=6m")
	normal := u.Submit(t, alice, h100+"-t 60")
	s := configure(t, u.Lab, quickCycles).with(slurmKeys).start("autonomous")
	s.awaitCycles(2)
	openGate(t, u.Lab)
	awaitState(t, u.Lab, normal, "RUNNING")
	assert.NotRegexp(t, `job=`+scavenger+` |dayahead_`+scavenger+`\b`, s.read("writes"))
}

// All jobs are one user's, so that fair share plays no part. One node comes free, and each job then ends at once.
func aDeadlineKeepsToItsQOS(t *testing.T, u university) {
	running(t, u.Lab, bob, h100+"-N 3 -t 60")
	running(t, u.Lab, bob, h100+"-t 2"+gated)
	const brief = " --wrap 'sleep 1'"
	older := u.Submit(t, alice, h100+"-t 60"+brief)
	high := u.Submit(t, alice, h100+"-q high -t 1"+brief)
	urgent := u.Submit(t, alice, h100+"-t 1 --nice=100 --comment=dayahead:deadline=7m"+brief)
	plainScavenger := u.Submit(t, alice, h100+u.scavenger+"-t 1"+brief)
	urgentScavenger := u.Submit(t, alice, h100+u.scavenger+"-t 1 --comment=dayahead:deadline=4m"+brief)
	s := configure(t, u.Lab, quickCycles).start("autonomous")
	eventually(t, "a boost", func() bool { return u.priority(t, urgent) > u.priority(t, older) })
	s.awaitCycles(2)
	assert.Greater(t, u.priority(t, high), u.priority(t, urgent))
	for _, id := range []string{plainScavenger, urgentScavenger} {
		assert.Less(t, u.priority(t, id), u.priority(t, older))
	}

	openGate(t, u.Lab)
	inTurn := []string{high, urgent, older, urgentScavenger}
	u.AwaitState(t, strings.Join(inTurn, ","), "COMPLETED")
	for i := 1; i < len(inTurn); i++ {
		assert.True(t, when(t, u.Lab, inTurn[i-1], "StartTime").Before(when(t, u.Lab, inTurn[i], "StartTime")), "job %s goes before job %s", inTurn[i-1], inTurn[i])
	}
	assert.Less(t, when(t, u.Lab, urgent, "EndTime").Sub(when(t, u.Lab, urgent, "SubmitTime")), 7*time.Minute)
}

// The gang is first in the queue for two nodes that come free. If the urgent job took one, the gang would kill the scavenger.
func aPassedJobDoesNotPreempt(t *testing.T, u university) {
	running(t, u.Lab, bob, h100+"-w r1n4 -t 60")
	scavenger := running(t, u.Lab, news, h100+u.scavkill+"-w r1n3 -t 50")
	running(t, u.Lab, bob, h100+"-N 2 -t 2"+gated)
	gang := u.Submit(t, alice, h100+"-N 2 -t 120")
	u.Submit(t, alice, h100+"-x r1n3 -t 1 --nice=100 --comment=dayahead:deadline=7m")
	s := configure(t, u.Lab, quickCycles).start("autonomous")
	s.awaitCycles(2)
	openGate(t, u.Lab)
	awaitState(t, u.Lab, gang, "RUNNING")
	u.stillRun(t, scavenger)
	assert.Empty(t, s.read("writes"))
}

func aPauseStillSavesADeadline(t *testing.T, u university) {
	running(t, u.Lab, bob, h100+"-N 3 -t 120")
	scavengers := u.singles(t, 4, news, a100+u.scavkill+"-t 50")
	c := crowd{trainer: running(t, u.Lab, alice, h100+"-t 120 --nice=100 "+u.Checkpointing(t, "trainer", 7000))}
	c.rival, c.dependant = u.Submit(t, alice, h100+"-t 120"), u.Submit(t, alice, "-t 5 -d afterok:"+c.trainer)
	u.Await(t, "(($(date +%s) - $(stat -c %Y trainer.log) > 2)) && echo worked", "worked")
	configure(t, u.Lab, quickCycles).start("autonomous")
	urgent := u.Submit(t, alice, h100+"-t 1 --comment=dayahead:deadline=2m --wrap 'sleep 25'")
	c.resumes(t, u.Lab, urgent)
	assert.LessOrEqual(t, when(t, u.Lab, urgent, "EndTime").Sub(when(t, u.Lab, urgent, "SubmitTime")), 2*time.Minute)
	u.stillRun(t, scavengers...)
}

func TestNoBoostWherePriorityPreempts(t *testing.T) {
	t.Parallel()
	for _, version := range []slurmlab.Version{slurmlab.V2205, slurmlab.V2411} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			u := newUniversity(t, version, slurmlab.ByQOS)
			u.runEach(t,
				universityCase{"switches do not pile up behind a wrapper", switchesDoNotPileUp},
				universityCase{"no placement where it erases age", noPlacementUnderAnAccrueLimit}, universityCase{"WITHIN", noBoostWithin})
		})
	}
}

func noPlacementUnderAnAccrueLimit(t *testing.T, u university) {
	u.Run(t, root, "sacctmgr -i modify account root set GrpJobsAccrue=100")
	defer u.Run(t, root, "sacctmgr -i modify account root set GrpJobsAccrue=-1")
	assert.Regexp(t, `lever placement +off: under a limit such as MaxJobsAccrue`, configure(t, u.Lab, "listen: 127.0.0.1:0\n").do("doctor"))

	// A change of partition does erase the age there.
	running(t, u.Lab, bob, h100+"-N 4 -t 4")
	job := u.Submit(t, alice, h100+"-t 5")
	u.Await(t, "(($(squeue -h -O AccrueTime: -j "+job+") < $(date +%s) - 1)) && echo aged", "aged")
	since := show(t, u.Lab, job, "AccrueTime")
	u.Run(t, root, "scontrol update Partition=debug,gpu job="+job)
	assert.NotEqual(t, since, show(t, u.Lab, job, "AccrueTime"))
}

func noBoostWithin(t *testing.T, u university) {
	u.Run(t, root, "sacctmgr -i modify qos normal set PreemptMode=within,cancel")
	// The running jobs have a priority that no waiting job reaches by itself.
	holders := u.singles(t, 4, root, h100+"--uid=bob -t 4 --nice=-20000")
	urgent := urgentBehindAnOlderJob(t, u)
	s := configure(t, u.Lab, quickCycles+"listen: 127.0.0.1:0\n")
	assert.Regexp(t, `lever priority +works, except in QOS normal: under PreemptMode=WITHIN`, s.do("doctor"))
	s.start("autonomous").awaitCycles(3)
	assert.Empty(t, s.read("writes"))
	u.stillRun(t, holders...)

	// A boost does kill there.
	u.Run(t, root, "scontrol update sitefactor=100000 job="+urgent)
	u.Await(t, "squeue -h -t PR -o %i | wc -l", "1")
}

// The wrapper submits as root, so that "squeue --me" shows none of the switches.
func switchesDoNotPileUp(t *testing.T, u university) {
	running(t, u.Lab, bob, h100+"-N 4 -t 4")
	u.Submit(t, alice, h100+"-t 120")
	lookalike := u.Submit(t, lp, "-J dayahead-switch --begin=now+1hour")
	s := configure(t, u.Lab, quickCycles)
	require.NoError(t, os.Rename(filepath.Join(u.Tools(t, root), "sbatch"), filepath.Join(s.bin, "sbatch.real")))
	s.start("autonomous")
	for range 4 {
		urgent := u.Submit(t, alice, "--gres=gpu:h100:1 -t 1 --nice=100 --comment=dayahead:deadline=9m")
		eventually(t, "a boost", func() bool { return u.siteFactor(t, urgent) != "0" })
	}
	const switches = "squeue -h -n dayahead-switch -u root | wc -l"
	assert.GreaterOrEqual(t, strings.Count(s.read("writes"), "sbatch "), 4)
	u.Await(t, switches, "1")
	s.do("undo")
	u.Await(t, switches, "0")
	assert.Equal(t, "PENDING", show(t, u.Lab, lookalike, "State"), "a user's job of that name is not Dayahead's")
}
