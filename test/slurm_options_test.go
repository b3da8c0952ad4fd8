//go:build e2e

package test_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/test/slurmlab"
)

const optionsConf = `SchedulerParameters=bf_interval=1,sched_interval=1,bf_continue,bf_window=2880
Licenses=plenty:50
PartitionName=bygpu Nodes=ALL PriorityTier=10 DefCpuPerGPU=12 DefMemPerGPU=30000
PartitionName=maxmem Nodes=ALL PriorityTier=10 MaxMemPerCPU=4000
PartitionName=maxcpus Nodes=ALL PriorityTier=10 MaxCPUsPerNode=16
PartitionName=sockets Nodes=ALL PriorityTier=10 SelectTypeParameters=CR_Socket_Memory`

// optionCase is one more job than there is room for. All have the same options, and nodes that no other case has.
type optionCase struct {
	nodes, options string
	// starts is how many of the jobs Slurm starts.
	starts int
}

// optionRounds has the cases that run side by side. The nodes r2n[1-4] have two threads in each core. On r1n2, a job
// without GPUs has 10 CPUs and 120,000 MB throughout.
var optionRounds = [][]optionCase{{
	{"r1n1", "--gres=gpu:1 -c 17", 3},
	{"r1n2", "--gres=gpu:1 --mem=200000", 1},
	{"r1n3", "--gres=gpu:1,scratch:200", 2},
	{"r1n4", "--gres=gpu:1 --mem=0", 1},
	{"r2n1", "--gres=gpu:1 -c 21", 2},
	{"r2n2", "--gres=gpu:1 -c 12 --threads-per-core=1", 2},
	{"r2n3", "--gres=gpu:1 --exclusive", 1},
	{"r2n4", "--gres=gpu:3,vram:30G -L plenty", 2},
}, {
	{"r1n1", "--gres=gpu:2 -p bygpu", 2},
	{"r1n2", "--gres=gpu:1 --mem=100000 -p maxmem", 2},
	{"r1n3", "--gres=gpu:1 -c 6 -p maxcpus", 2},
	{"r1n4", "--gres=gpu:1 -p sockets", 2},
	{"r2n1", "--gpus=2 --cpus-per-gpu=4 --mem-per-gpu=100000", 2},
	{"r2n2", "--gres=gpu:1 -n 11 --ntasks-per-core=1", 2},
	{"r2n[3-4]", "-N2 --gpus-per-node=1 --ntasks-per-node=2 -c 12 --mem-per-cpu=2000", 2},
}, {
	{"r1n1", "-n 2 --tres-per-task=cpu=2,gres/gpu=1,gres/scratch=100", 2},
	{"r1n2", "--gres=gpu:1 --mincpus=30", 1},
	// These may have any node that is left, and only one of those has what they ask for.
	{"", "-x r1n[1-2,4],r2n[1-2] --gres=gpu:4,vram:60G", 2},
	{"", "-x r1n[1-3],r2n[1-2] --gres=gpu:4 --tmp=500", 2},
	// A floating reservation lies 20 minutes ahead on r2n1 and r2n3.
	{"r2n1", "--gres=gpu:4 -t 15", 2},
	{"", "-x r1n[1-4],r2n[1,4] --gres=gpu:4", 2},
}}

// behindGate reads a cluster without the reservation "gate", which keeps Slurm from starting jobs until they are planned.
type behindGate struct{ planner.Reader }

func (r behindGate) Read(ctx context.Context, endedSince time.Time) (model.State, error) {
	state, err := r.Reader.Read(ctx, endedSince)
	state.Blocks = slices.DeleteFunc(state.Blocks, func(b model.Block) bool { return b.Reason == "reservation gate" })
	return state, err
}

// optionsLab plans a lab. No job ends by itself, so nothing depends on the clock.
type optionsLab struct {
	*slurmlab.Lab
	reader planner.Reader
}

func TestThePlanStartsAndCountsWhatRealSlurmDoes(t *testing.T) {
	t.Parallel()
	lab := optionsLab{Lab: slurmlab.Start(t, slurmlab.Options{University: slurmlab.ByQOS, Conf: optionsConf})}
	reader, err := slurm.NewReader(slurm.Options{BinDir: lab.Tools(t, slurmlab.Operator)})
	require.NoError(t, err)
	lab.reader = behindGate{reader}
	lab.AwaitState(t, lab.Submit(t, slurmlab.Bob, "-w r1n2 -c 10 --mem=120000 -t 120"), "RUNNING")

	for i, cases := range optionRounds {
		lab.Run(t, slurmlab.Root, "scontrol create reservation=gate starttime=now duration=600 nodes=ALL users=root flags=ignore_jobs")
		if i == len(optionRounds)-1 {
			lab.Run(t, slurmlab.Root, "scontrol create reservation=float starttime=now+20minutes duration=60 nodes=r2n[1,3] users=root flags=time_float,overlap")
		}
		ids := lab.submit(t, cases)
		before := lab.cycle(t)
		lab.Run(t, slurmlab.Root, "scontrol delete reservation=gate")
		for k, c := range cases {
			lab.Await(t, "squeue -h -t running -j "+strings.Join(ids[k], ",")+" | wc -l", strconv.Itoa(c.starts))
		}
		after := lab.cycle(t)
		var firstRunning []string
		for k, c := range cases {
			running := slices.DeleteFunc(slices.Clone(ids[k]), func(id string) bool {
				return jobIn(t, after.States[0], id).Phase != model.PhaseRunning
			})
			require.Len(t, running, c.starts, c.options)
			assertSameStarts(t, c, ids[k], before, jobIn(t, after.States[0], running[0]))
			assert.Empty(t, startsNow(after, ids[k]), "%s: Slurm has no room for the last", c.options)
			firstRunning = append(firstRunning, running[0])
		}

		// The count holds too while the last jobs take the places that these leave.
		lab.end(t, firstRunning)
		lab.cycle(t)
		lab.end(t, slices.DeleteFunc(slices.Concat(ids...), func(id string) bool { return slices.Contains(firstRunning, id) }))
	}
}

// submit queues the jobs of each case, and returns their ids.
func (lab optionsLab) submit(t *testing.T, cases []optionCase) (ids [][]string) {
	users := []string{slurmlab.Alice, slurmlab.Bob} // A user may have only 32 GPUs.
	for i, c := range cases {
		options := "-t 60 -N1 " + c.options // Without -N, Slurm may add nodes to those of -w.
		if c.nodes != "" {
			options += " -w " + c.nodes
		}
		script := fmt.Sprintf("for _ in $(seq %d); do sbatch --parsable %s --wrap 'sleep infinity'; done", c.starts+1, options)
		ids = append(ids, strings.Fields(lab.Run(t, users[i%len(users)], script)))
	}
	return ids
}

// end cancels jobs, and waits until they have let go of their nodes.
func (lab optionsLab) end(t *testing.T, ids []string) {
	list := strings.Join(ids, ",")
	lab.Run(t, slurmlab.Root, "scancel "+list)
	lab.Await(t, "squeue -h -j "+list+" | wc -l", "0")
}

// cycle plans the lab, and checks that the snapshot has as many GPUs in use as Slurm. Jobs may start meanwhile, but none
// ends. So if Slurm's count is the same before and after, it held throughout.
func (lab optionsLab) cycle(t *testing.T) *planner.Cycle {
	const count = `sinfo -h -N -p gpu -O GresUsed:200 | sed -E 's/^gpu:[a-z0-9]+:([0-9]+).*/\1/' | paste -sd+`
	for {
		bySlurm := lab.Run(t, slurmlab.Root, "echo $(($("+count+")))")
		p := newPlanner(t, func(c *planner.Config) { c.Iterations = 2000 }, planner.Cluster{Name: "site1", Reader: lab.reader})
		cycle := step(t, p, time.Now())
		if lab.Run(t, slurmlab.Root, "echo $(($("+count+")))") == bySlurm {
			assert.Equal(t, bySlurm, strconv.Itoa(gpusInUse(cycle.Snapshot)), "GPUs in use")
			assert.Len(t, cycle.Snapshot.LeftAlone, 1, "only the job without GPUs")
			return cycle
		}
	}
}

// gpusInUse counts the GPUs that a snapshot's running jobs take up, and all that it blocks now.
func gpusInUse(s *model.Snapshot) (gpus int) {
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Running != nil {
			gpus += job.Nodes * job.TakesIn(job.Running.Pool)
		}
	}
	for _, b := range s.Blocks {
		gpus += len(b.Nodes) * b.GPUs
	}
	return gpus
}

// startsNow returns the entries of those jobs that a cycle plans to start at once.
func startsNow(cycle *planner.Cycle, ids []string) []model.Entry {
	return slices.DeleteFunc(slices.Clone(cycle.Plan.Jobs), func(e model.Entry) bool {
		return !slices.Contains(ids, e.ID) || e.Start.IsZero() || e.Start.After(cycle.At)
	})
}

// assertSameStarts checks that a plan starts as many of a case's jobs as Slurm then did, on the same nodes, and that it
// expected each to take what Slurm gave the one that started.
func assertSameStarts(t *testing.T, c optionCase, ids []string, planned *planner.Cycle, started model.Observed) {
	entries := startsNow(planned, ids)
	assert.Len(t, entries, c.starts, c.options)
	var nodes []string
	for _, hold := range started.Holds {
		nodes = append(nodes, hold.Node)
	}
	for _, e := range entries {
		assert.ElementsMatch(t, nodes, e.Nodes, c.options)
	}
	waiting := jobIn(t, planned.States[0], started.ID.ID)
	assert.Equal(t, started.Holds[0].GPUs, waiting.GPUsPerNode, c.options)
	size := model.Resources{model.MilliCPUs: 64_000, model.MemoryMB: 512_000}
	for name, held := range started.HeldResources[nodes[0]] {
		assert.Equal(t, held, waiting.Needs.Of(name, size[name]), "%s: %s", c.options, name)
	}
}
