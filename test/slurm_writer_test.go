//go:build e2e

package test_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/test/slurmlab"
)

func TestSteeringRealSlurm(t *testing.T) {
	slurmlab.EachVersion(t, slurmlab.Options{Conf: quickConf + "\nAccountingStorageEnforce=limits,qos\nPriorityFlags=ACCRUE_ALWAYS"}, func(t *testing.T, lab *slurmlab.Lab) {
		// These mostly wait, so they run meanwhile, on a lab of their own.
		var beside sync.WaitGroup
		defer beside.Wait()
		beside.Go(func() {
			t.Run("sharing", func(t *testing.T) {
				steerEach(t, slurmlab.Start(t, lab.Options), []steeringTest{
					{"keeps headroom", keepsHeadroom},
					{"leaves headroom to a person", headroomIsTakenOver},
					{"reads shares and drains", readsShares},
					{"reads use from accounting", readsUse},
				})
			})
		})
		steerEach(t, lab, []steeringTest{
			{"refuses what would harm", refusesHarm},
			{"lets a person's edit stand", anEditStands},
			{"undoes itself when left alone", theSwitchFires},
			{"restores an owner's values", restoresOwnValues},
			{"lets no job slip in between two windows", handsOver},
			{"writes no more once it is deposed", stopsWhenDeposed},
			{"rents a cloud node", rents},
			{"pauses the example script", pausesTheExample},
			{"reads limits and dependencies", readsLimits},
			{"reads both caps on a user's jobs", readsBothCapsOnAUsersJobs},
		})
	})
}

type steeringTest struct {
	name string
	run  func(*testing.T, *slurmlab.Lab, *hand)
}

func steerEach(t *testing.T, lab *slurmlab.Lab, tests []steeringTest) {
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			emptyAfter(t, lab)
			test.run(t, lab, steer(t, lab, slurm.Options{}))
		})
	}
}

const oneNode = "--gres=gpu:8 -t 60 "

// fill takes all GPUs but those of the cloud, and leaves CPUs free.
func fill(t *testing.T, lab *slurmlab.Lab) {
	lab.AwaitState(t, lab.Submit(t, slurmlab.Bob, "-N 8 --gres=gpu:8 -t 600"), "RUNNING")
}

// settings prints every lever of the waiting jobs, and the reservations. Slurm itself keeps a new
// array from starting for a second.
const settings = `squeue -h -r -u alice -O JobArrayID,Partition,Feature,Nice,Reservation,EligibleTime | awk -v now=$(date +%s) \
		'$6 == "N/A" || $6 <= now + 2 { $6 = "free" } 1' | sort
	sprio -h -u alice -o %S | awk '$1 != 0'; scontrol show reservations`

func refusesHarm(t *testing.T, lab *slurmlab.Lab, h *hand) {
	submit := func(options string) string { return lab.Submit(t, slurmlab.Alice, options) }
	const tagged = "--gres=gpu:1 -t 60 --comment=dayahead:checkpoint="
	pinned, killer := submit(tagged+"USR1 --no-requeue"), submit(tagged+"KILL")
	withdrawn := submit(tagged + "yes")
	lab.AwaitState(t, pinned+","+killer+","+withdrawn, "RUNNING")
	lab.Run(t, slurmlab.Root, "scontrol create reservation=theirs start=now+2hours duration=60 nodes=r2n4 users=alice")
	later := oneNode + "--begin=now+10minutes "
	held, bound, begins := submit(oneNode+"--hold"), submit(oneNode+"--reservation=theirs"), submit(later)
	due, named, waits := submit(later+"--deadline=now+2hours"), submit(later+"-w r2n1"), submit(later+"--comment=dayahead:checkpoint=USR1")
	calls := lab.Calls(t)

	h.refuses(held, boost(5), "it is held")
	h.refuses(bound, startAt(in(time.Hour)), "reservation theirs")
	h.refuses(pinned, pause, "not a batch job that may be requeued")
	h.refuses(killer, pause, "names no signal")
	h.refuses(waits, pause, "not running")
	h.refuses(begins, startAt(in(time.Minute)), "before its owner's begin time")
	h.refuses(due, startAt(in(61*time.Minute)), "Slurm would cancel it")
	h.refuses(begins, place("8xb200"), `there is no pool "8xb200"`)
	h.refuses(begins, place("site2/8xh100"), "not submitted to a federation")
	h.refuses(begins, reserve(in(time.Hour), "cloud1"), "in its partition gpu")
	h.refuses(named, reserve(in(time.Hour), "r1n1"), "requires the nodes r2n1")
	h.refuses(begins, boost(1<<31), "beyond Slurm's range")
	overlapping := reserve(in(time.Hour), "r1n1")
	overlapping.Overlap = true
	h.refuses(begins, overlapping, "could run into reservation theirs")
	signal, err := h.writer.Prepare(t.Context(), h.on(withdrawn, pause))
	require.NoError(t, err)
	assert.Equal(t, "scancel --batch --signal=USR1 "+withdrawn, h.writer.Command(signal[0]))
	assert.Empty(t, lab.Calls(t).WritesSince(calls))

	lab.Run(t, slurmlab.Alice, "scontrol update comment=none job="+withdrawn)
	require.ErrorContains(t, h.writer.Apply(t.Context(), signal[0]), "names no signal")
	overlapping.At, overlapping.Expires = in(10*time.Minute), in(20*time.Minute)
	h.do(begins, overlapping)
	assert.True(t, h.job(begins).Steering.Reservation.Overlap)
	raised := h.do(due, boost(5))
	lab.Run(t, slurmlab.Alice, "scancel "+due)
	require.ErrorIs(t, h.writer.Apply(t.Context(), swapped(raised[0])), model.ErrGone)

	token := lab.Token(t, slurmlab.Operator)
	reader, err := slurm.NewReader(slurm.Options{URL: lab.URL, Token: func() (string, error) { return token, nil }, BinDir: t.TempDir()})
	require.NoError(t, err)
	writer, err := slurm.NewWriter(reader, slurm.WriterOptions{})
	require.NoError(t, err)
	_, err = writer.Prepare(t.Context(), h.on(begins, boost(5)))
	require.ErrorContains(t, err, "even where slurmrestd is read")
	assert.Empty(t, (&hand{t: t, reader: reader}).state().Can)
	assert.Len(t, h.state().Can, 6)
}

// steerFully uses every lever that stays in force.
func steerFully(h *hand, id, node string) {
	h.do(id, boost(500))
	h.do(id, place("8xh100"))
	h.do(id, reserve(in(20*time.Minute), node))
	h.do(id, startAt(in(20*time.Minute)))
}

func editFully(t *testing.T, lab *slurmlab.Lab, id string) {
	lab.Run(t, slurmlab.Root, "scontrol update job="+id+" sitefactor=77 features=rack1 starttime=now; scontrol update reservation=dayahead_"+id+" duration=99")
}

func anEditStands(t *testing.T, lab *slurmlab.Lab, _ *hand) {
	token := lab.Token(t, slurmlab.Operator)
	h := steer(t, lab, slurm.Options{URL: lab.URL, Token: func() (string, error) { return token, nil }, TopologyFile: lab.TopologyFile()})
	fill(t, lab)
	id := lab.Submit(t, slurmlab.Alice, oneNode)
	steerFully(h, id, "r1n1")
	assert.Empty(t, h.job(id).Overridden)
	editFully(t, lab, id)
	edited := lab.Run(t, slurmlab.Root, settings)

	job := h.job(id)
	assert.Zero(t, job.Steering)
	assert.Equal(t, []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement}, job.Overridden)
	assert.Len(t, h.state().Blocks, 1, "the reservation is theirs now")
	for _, kind := range job.Overridden {
		h.refuses(id, undo(kind), "a person has set it")
	}
	for _, c := range h.inForce {
		if c.Field != "Reservation" {
			require.ErrorIs(t, h.writer.Apply(t.Context(), swapped(c)), model.ErrChanged, c.Field)
		}
	}
	assert.Equal(t, edited, lab.Run(t, slurmlab.Root, settings))
}

func theSwitchFires(t *testing.T, lab *slurmlab.Lab, h *hand) {
	const switches = "squeue -h -n dayahead-switch -o %i"
	fill(t, lab)
	plain := lab.Submit(t, slurmlab.Alice, oneNode+"-p gpu,cloud -C 'rack1|rack2'")
	task := lab.Submit(t, slurmlab.Alice, oneNode+"--array=1-2") + "_2"
	deferred := lab.Submit(t, slurmlab.Alice, oneNode+"--begin=now+10minutes")
	before, files := lab.Run(t, slurmlab.Root, settings), lab.Run(t, slurmlab.Root, "ls . /")
	steerFully(h, plain, "r1n1")
	require.NoError(t, h.writer.Arm(t.Context(), h.inForce, in(time.Hour)))
	first, calls := lab.Run(t, slurmlab.Root, switches), lab.Calls(t)
	require.NoError(t, h.writer.Arm(t.Context(), h.inForce, in(2*time.Hour)))
	assert.Equal(t, []string{"REQUEST_UPDATE_JOB"}, lab.Calls(t).WritesSince(calls))
	assert.Empty(t, h.all(first), "it is not a job of the cluster")

	steerFully(h, task, "r1n2")
	steerFully(h, deferred, "r1n3")
	edited := lab.Submit(t, slurmlab.Bob, oneNode)
	steerFully(h, edited, "r1n4")
	editFully(t, lab, edited)
	// Another process takes over, and is not heard of again.
	require.NoError(t, steer(t, lab, slurm.Options{}).writer.Arm(t.Context(), h.inForce, in(2*time.Second)))
	lab.AwaitState(t, first, "CANCELLED")
	lab.Await(t, switches, "")
	assert.Equal(t, "rack1 dayahead_"+edited+" 77", lab.Run(t, slurmlab.Root, "echo $(squeue -h -o '%f %v' -j "+edited+"; sprio -h -o %S -j "+edited+")"))
	lab.Run(t, slurmlab.Root, "scancel "+edited+"; scontrol delete reservation=dayahead_"+edited)
	assert.Equal(t, before, lab.Run(t, slurmlab.Root, settings))
	assert.Equal(t, files, lab.Run(t, slurmlab.Root, "ls . /"))

	require.NoError(t, h.writer.Arm(t.Context(), h.inForce, in(time.Hour)))
	require.NoError(t, h.writer.Arm(t.Context(), nil, in(time.Hour)))
	assert.Len(t, strings.Fields(lab.Run(t, slurmlab.Root, switches)), 1, "what is still in force stays guarded")
	h.forget()
	require.NoError(t, h.writer.Arm(t.Context(), nil, in(time.Hour)))
	assert.Empty(t, lab.Run(t, slurmlab.Root, switches))
}

func restoresOwnValues(t *testing.T, lab *slurmlab.Lab, h *hand) {
	fill(t, lab)
	id, niced := lab.Submit(t, slurmlab.Alice, oneNode), lab.Submit(t, slurmlab.Alice, oneNode+"--nice=10")
	lab.Run(t, slurmlab.Root, "scontrol update sitefactor=40 job="+id)
	before := lab.Run(t, slurmlab.Root, settings)
	assert.Equal(t, "scontrol update job="+id+" SiteFactor=540", h.writer.Command(h.do(id, boost(500))[0]))
	byNice := steer(t, lab, slurm.Options{}, slurm.WriterOptions{Nice: true})
	assert.Equal(t, "scontrol update job="+niced+" Nice=-490", h.writer.Command(byNice.do(niced, boost(500))[0]))
	assert.Equal(t, model.Steering{Boost: 500}, byNice.job(niced).Steering)

	// A job that has no age yet takes its start time as the time from which to gain some.
	lab.Run(t, slurmlab.Alice, "scontrol hold "+id)
	lab.Run(t, slurmlab.Operator, "scontrol release "+id)
	h.do(id, startAt(in(time.Hour)))
	time.Sleep(2 * time.Second)
	steer(t, lab, slurm.Options{}).revert(append(h.inForce, byNice.inForce...))
	assert.Equal(t, before, lab.Run(t, slurmlab.Root, settings))
	lab.Await(t, "(($(squeue -h -O AccrueTime: -j "+id+") <= $(date +%s))) && echo accrues", "accrues")
}

func handsOver(t *testing.T, lab *slurmlab.Lab, h *hand) {
	later := oneNode + "-w r1n1 --begin=now+1hour"
	first, next := lab.Submit(t, slurmlab.Alice, later), lab.Submit(t, slurmlab.Alice, later)
	h.do(first, reserve(in(0), "r1n1"))
	rival := lab.Submit(t, slurmlab.Bob, "--gres=gpu:8 -t 600 -w r1n1")
	for _, from := range []time.Duration{time.Minute, 2 * time.Minute, 0} {
		h.do(first, reserve(in(from), "r1n1"))
	}
	lab.Run(t, slurmlab.Alice, "scancel "+first)
	h.do(first, undo(model.ActionReservation))
	time.Sleep(3 * time.Second) // The scheduler has some rounds in which to start the rival.
	h.do(next, reserve(in(0), "r1n1"))
	assert.Equal(t, "PENDING", lab.Run(t, slurmlab.Root, "squeue -h -o %T -j "+rival))
	assert.Equal(t, "ReservationName=dayahead_"+next, lab.Run(t, slurmlab.Root, "scontrol -o show reservations | cut -d' ' -f1"))
}

// endsOnce is a context that ends when a condition is found to hold, as a leader's does when its lease has run out.
type endsOnce struct {
	context.Context
	end   context.CancelFunc
	holds func() bool
}

func (c endsOnce) Done() <-chan struct{} {
	if c.holds() {
		c.end()
	}
	return c.Context.Done()
}

func stopsWhenDeposed(t *testing.T, lab *slurmlab.Lab, h *hand) {
	fill(t, lab)
	id := lab.Submit(t, slurmlab.Alice, oneNode)
	changes, err := h.writer.Prepare(t.Context(), h.on(id, place("8xh100")))
	require.NoError(t, err)
	require.Len(t, changes, 1)
	before := lab.Run(t, slurmlab.Root, settings)
	placed := func() bool {
		now, err := lab.Try(slurmlab.Root, settings)
		return err == nil && now != before
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	require.Error(t, h.writer.Apply(endsOnce{ctx, cancel, placed}, changes[0]))
	assert.True(t, placed(), "the write is its successor's to keep or take back")
}

func rents(t *testing.T, lab *slurmlab.Lab, h *hand) {
	fill(t, lab)
	id := lab.Submit(t, slurmlab.Alice, oneNode+lab.Checkpointing(t, "rented", 600))
	rented := h.do(id, place("8xh100-cloud"))
	assert.Equal(t, "scontrol update job="+id+" Partition=cloud", h.writer.Command(rented[0]))
	lab.Await(t, "cat rented.log", "from 0")
	job := h.job(id)
	assert.Contains(t, job.Holds[0].Node, "cloud")
	assert.Equal(t, []string{"gpu"}, job.Queues)

	h.do(id, pause)
	lab.Await(t, "squeue -h -O 'RestartCnt: ,State:' -j "+id, "1 PENDING")
	h.do(id, undo(model.ActionPlacement))
	lab.Await(t, "squeue -h -o '%T %P' -j "+id, "PENDING gpu")
}

func pausesTheExample(t *testing.T, lab *slurmlab.Lab, h *hand) {
	id := lab.Submit(t, slurmlab.Alice, oneNode+lab.Checkpointing(t, "work", 600))
	next := lab.Submit(t, slurmlab.Alice, oneNode+"-d afterok:"+id)
	finishing := lab.Submit(t, slurmlab.Alice, oneNode+`checkpoint.sbatch bash -c 'trap "exit 0" USR1; echo up >>finishing.log; sleep 600 & wait'`)
	job := h.job(id).ID
	lab.Await(t, "cat work.log finishing.log", "from 0\nup")
	time.Sleep(1500 * time.Millisecond)
	h.do(id, pause)
	// Slurm counts the restart at once, but sets its wait only when the job is done completing.
	lab.Await(t, "squeue -h -O 'RestartCnt: ,State:' -j "+id, "1 PENDING")
	resume := startAt(in(0))
	resume.Job = job
	changes, err := h.writer.Prepare(t.Context(), resume)
	require.NoError(t, err, "it is known by its first submission")
	require.Len(t, changes, 1)
	assert.Equal(t, "PENDING", lab.Run(t, slurmlab.Root, "squeue -h -o %T -j "+next))
	assert.Regexp(t, `^[1-9]\d*$`, lab.Run(t, slurmlab.Alice, "cat work.count; echo 599 >work.count"))
	h.apply(changes[0])

	signal, err := h.writer.Prepare(t.Context(), h.on(finishing, pause))
	require.NoError(t, err)
	require.NoError(t, h.writer.Apply(t.Context(), signal[0]))
	lab.AwaitState(t, id+","+finishing, "COMPLETED")
	assert.Equal(t, "from 0\nfrom 599\nup", lab.Run(t, slurmlab.Root, "cat work.log finishing.log"))
	lab.AwaitState(t, next, "RUNNING")
}

func readsLimits(t *testing.T, lab *slurmlab.Lab, _ *hand) {
	lab.Run(t, slurmlab.Root, `sacctmgr -i add qos small MaxTRESPerUser=gres/gpu=8 GrpJobs=5 MaxJobsPerAccount=4
		sacctmgr -i modify user alice set qos+=small MaxJobs=9; sacctmgr -i modify account lab set GrpTRES=gres/gpu=48`)
	lab.Await(t, "scontrol show assoc_mgr flags=assoc | grep -c gres/gpu=48", "1")
	first := lab.Submit(t, slurmlab.Alice, oneNode+"-q small -J chain")
	lab.AwaitState(t, first, "RUNNING")
	second := lab.Submit(t, slurmlab.Alice, oneNode+"-q small")
	array := lab.Submit(t, slurmlab.Alice, oneNode+"--array=1-2%1 -d afterany:"+first)
	last := lab.Submit(t, slurmlab.Alice, oneNode+"-J chain -d singleton,afterok:"+array)
	matching := lab.Submit(t, slurmlab.Alice, oneNode+"--array=1-2 -d aftercorr:"+array)
	onFailure := lab.Submit(t, slurmlab.Alice, oneNode+"-d afternotok:"+first)
	lab.Await(t, "squeue -h -o %r -j "+second, "QOSMaxGRESPerUser")
	for name, reader := range channels(t, lab, slurmlab.Operator) {
		state := (&hand{t: t, reader: reader}).state()
		assert.Equal(t, []model.Limit{
			{Name: "QOS small", Jobs: 5}, {Name: "QOS small, account lab", Jobs: 4}, {Name: "QOS small, user alice", GPUs: 8},
			{Name: "account lab", GPUs: 48}, {Name: "account lab, user alice", Jobs: 9}, {Name: "array " + array, Jobs: 1},
		}, state.Limits, name)
		assert.ElementsMatch(t, []string{"QOS small", "QOS small, user alice", "QOS small, account lab", "account lab"}, jobIn(t, state, second).Limits, name)
		assert.ElementsMatch(t, []string{"account lab, user alice", "account lab", "array " + array}, jobIn(t, state, array+"_2").Limits, name)
		for id, after := range map[string][]string{second: nil, array + "_2": {first}, last: {first, array + "_1", array + "_2"}, matching + "_2": {array + "_2"}} {
			assert.Empty(t, jobIn(t, state, id).LeftAlone, name)
			assert.Equal(t, after, jobIn(t, state, id).After, "%s: job %s", name, id)
		}
		assert.Contains(t, jobIn(t, state, onFailure).LeftAlone, "afternotok", name)
	}
}

// A QOS's MaxJobsPerUser lifts a user's MaxJobs, and leaves that user's GrpJobs.
func readsBothCapsOnAUsersJobs(t *testing.T, lab *slurmlab.Lab, h *hand) {
	lab.Run(t, slurmlab.Root, `sacctmgr -i add qos many MaxJobsPerUser=10
		sacctmgr -i modify user bob set qos+=many MaxJobs=1 GrpJobs=2`)
	lab.Await(t, "scontrol show assoc_mgr flags=assoc | grep -c 'GrpJobs=2('", "1")
	var last string
	for range 3 {
		last = lab.Submit(t, slurmlab.Bob, oneNode+"-q many")
	}
	lab.Await(t, "squeue -h -o %r -j "+last, "AssocGrpJobsLimit")
	lab.Await(t, "squeue -h -u bob -t running | wc -l", "2")
	state := h.state()
	assert.Contains(t, state.Limits, model.Limit{Name: "account lab, user bob", Jobs: 2})
	assert.Contains(t, jobIn(t, state, last).Limits, "account lab, user bob")
	assert.NotContains(t, jobIn(t, state, last).Limits, "account lab, user bob, MaxJobs")
}
