package lever

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

var job = Job{Cluster: "site1", ID: "7", User: "ann", Submitted: time.Date(2026, time.March, 3, 9, 0, 0, 0, time.UTC)}

func TestAPlacementKeepsTheOwnersConstraintAndShutsOutOtherPools(t *testing.T) {
	node := func(name, gres, partition string, features ...string) record.Node {
		return record.Node{Name: name, GRES: gres, Partitions: []string{partition}, Features: features, CPUs: 64, Memory: 1000}
	}
	layout, err := translate.NewLayout(translate.Input{Nodes: []record.Node{
		node("a", "gpu:h100:8", "main", "h100", "big", "ib"), node("b", "gpu:h100:4", "main", "h100", "ib"),
		node("c", "gpu:a100:8", "main", "a100", "big", "eth"), node("d", "gpu:l4:8", "far"),
	}})
	require.NoError(t, err)
	for _, c := range []struct{ own, pools, want string }{
		{"", "8xh100", "Features=h100&big"},
		{"", "8xa100,8xh100", "Features=a100|big"},
		{"ib|eth", "8xa100", "Features=(ib|eth)&a100"},
		{"big", "8xh100", "Features=big&h100"},
		{"", "8xl4", "Partition=far"},
		{"", "8xl4,8xa100", "Partition=far,main"},
	} {
		v := View{Job: job, Phase: model.PhaseWaiting, Record: &record.Job{
			Partitions: []string{"main"}, Request: record.Request{PerNode: "gres/gpu:2", NodeCount: 1, Features: c.own},
		}}
		changes, err := v.Place(splitList(c.pools), func(string) (translate.Layout, error) { return layout, nil })
		require.NoError(t, err)
		assert.Equal(t, c.want, strings.Join(Command(job, changes[0], time.Time{})[3:], " "), "%+v", c)
	}
}

func TestAChangeThatIsNotOursIsRefused(t *testing.T) {
	for _, c := range []model.Change{
		{Object: "7", Field: Nice, Old: "0", New: "1"},
		{Object: job.String(), Field: "Priority", Old: "0", New: "1"},
		{Object: job.String(), Field: SiteFactor, Old: "0", New: "high"},
		{Object: job.String(), Field: StartTime, New: "tomorrow"},
		{Object: job.String(), Field: ReservationBinding, New: "theirs"},
		{Object: job.String(), Field: ReservationWindow, New: "Nodes=a"},
		{Object: job.String(), Field: Signal, Old: "run 1", New: "KILL"},
		{Object: job.String(), Field: Signal, Old: "USR1", New: "run 1"},
	} {
		_, err := CheckChange(c)
		assert.Error(t, err, "%+v", c)
	}
}

func TestATransferIsJudgedByThePartitionsThatTheJobWouldHaveThere(t *testing.T) {
	layout, err := translate.NewLayout(translate.Input{
		Nodes: []record.Node{{Name: "n1", GRES: "gpu:h100:8", Partitions: []string{"gpu", "owner"}, CPUs: 64, Memory: 1000}},
		Partitions: []record.Partition{
			{Name: "gpu", Nodes: "n1", Tier: 1, PreemptMode: []string{"CANCEL"}}, {Name: "owner", Nodes: "n1", Tier: 10},
		},
	})
	require.NoError(t, err)
	clusters := []string{"site1", "site2"}
	home, inCloud := Place{Partitions: []string{"gpu"}, Clusters: clusters}, Place{Partitions: []string{"cloud"}, Clusters: clusters, Pools: []string{"cloud"}}
	v := View{
		Job: job, Phase: model.PhaseWaiting, InForce: map[string]model.Change{Placement: {Old: home.String(), New: inCloud.String()}},
		Record: &record.Job{Partitions: inCloud.Partitions, Siblings: clusters, Request: record.Request{PerNode: "gpu:8", NodeCount: 1}},
	}
	_, err = v.Place([]string{"site2/" + layout.Pools()[0]}, func(string) (translate.Layout, error) { return layout, nil })
	assert.EqualError(t, err, "cluster site2: it could be preempted there")
}
