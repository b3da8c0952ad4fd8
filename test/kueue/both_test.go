//go:build e2e

package kueue_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/test/kueuelab"
	"dayahead/test/slurmlab"
)

// Each cluster has a job that waits and would go anywhere, and free GPUs that only the other's job asks for.
func TestKueueAndSlurmShareOnePlan(t *testing.T) {
	t.Parallel()
	slurm, lab := slurmlab.Start(t, slurmlab.Options{}), kueuelab.Start(t, "")
	q := lab.Queue(t, "team", "", flavor{Name: "a100", Racks: []int{1}}, flavor{Name: "h100", Racks: []int{1}})
	holder := slurm.Submit(t, slurmlab.Bob, "--gres=gpu:h100:8 -N 4 -t 30")
	slurm.AwaitState(t, holder, "RUNNING")
	waits := slurm.Submit(t, slurmlab.Alice, "--gres=gpu:h100:8 -t 10 --comment=dayahead:sites=any,deadline=20m --wrap true")
	q.Run(t, job{Name: "holder", Limit: 30 * time.Minute, Selector: "lab/flavor: a100"})
	q.Submit(t, job{Name: "waits", Limit: 10 * time.Minute, Seconds: 1, Selector: "lab/flavor: a100", Tags: "dayahead/sites: any, dayahead/deadline: 42m"})

	u := newUser(t, lab.Deploy(t, "steering"), quick+fmt.Sprintf("clusters: [{name: site1, slurm: {bin_dir: %q}}, {name: k, kueue: {}}]\n", slurm.Tools(t, slurmlab.Operator)))
	u.path = true
	result, plan := u.plan()
	assert.Len(t, result.Snapshot.Sites, 2)
	assert.Len(t, plan, 4)
	assert.Equal(t, "site1/8xh100", plan["site1/"+waits].Pool)
	assert.Equal(t, "k/a100", plan["k/team/waits"].Pool)
	assert.False(t, plan["site1/"+waits].Start.Before(plan["site1/"+holder].End), "it is late rather than on Kueue's free H100s")

	u.start("autonomous")
	eventually(t, "a write to each", func() bool {
		return strings.Contains(u.read("log"), "outcome=done cluster=site1") && strings.Contains(u.read("log"), "outcome=done cluster=k ")
	})
	u.do("undo")
	eventually(t, "nothing of Dayahead's to be left", func() bool { return len(lab.Traces(t, "")) == 0 })
	assert.Empty(t, slurm.Run(t, slurmlab.Root, "{ scontrol -o show reservations; squeue -h -o %j; } | grep dayahead || true"))
	slurm.Run(t, slurmlab.Bob, "scancel "+holder)
	q.End(t, "holder")
	slurm.AwaitState(t, waits, "COMPLETED")
	q.AwaitSuccess(t, "waits")
}
