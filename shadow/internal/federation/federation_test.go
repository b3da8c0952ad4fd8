package federation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner"
)

var epoch = time.Date(2026, 3, 3, 12, 0, 0, 0, time.UTC)

// pair is two clusters of one node each. Both are full for an hour, and the job "mover" waits at east.
type pair struct {
	*testing.T
	cluster    *sim.Cluster
	east, west planner.Cluster
}

func twoSites() (sites []model.Site) {
	for _, name := range []string{"east", "west"} {
		pool := model.Pool{Name: name + "-gpu", GPUType: "A100", GPUsPerNode: 8, Racks: []model.Rack{{Name: "r", Nodes: []string{name + "1"}}}}
		sites = append(sites, model.Site{Name: name, Copy: model.Copy{GBPerHour: 1}, Pools: []model.Pool{pool}})
	}
	return sites
}

func newPair(t *testing.T) pair {
	t.Helper()
	s, err := sim.OnGPUs(nil, 8)
	require.NoError(t, err)
	s.Sites = twoSites()
	for _, job := range [][2]string{{"full-east", "east"}, {"full-west", "west"}, {"rival", "west"}, {"mover", "east"}} {
		s.Jobs = append(s.Jobs, sim.Job{AnySite: true, Record: model.Record{
			ID: job[0], Site: job[1], Submitted: epoch, GPUs: 8, Runtime: time.Hour, Limit: time.Hour, Class: "default",
		}})
	}
	require.True(t, IsFederated(s))
	c, err := sim.New(s, sim.Options{})
	require.NoError(t, err)
	c.Advance(epoch)
	members := Members(s, c)
	return pair{t, c, members[0], members[1]}
}

func (p pair) act(a model.Action) error {
	a.Job = model.JobID{Cluster: "east", ID: "mover", Submitted: epoch}
	changes, err := p.east.Writer.Prepare(p.Context(), a)
	for _, change := range changes {
		require.NoError(p, p.east.Writer.Apply(p.Context(), change))
	}
	return err
}

func (p pair) listed(c planner.Cluster) (jobs []string) {
	state, err := c.Reader.Read(p.Context(), time.Time{})
	require.NoError(p, err)
	for _, o := range state.Jobs {
		jobs = append(jobs, o.ID.ID+" "+string(o.Phase))
	}
	return jobs
}

var (
	send  = model.Action{Kind: model.ActionPlacement, Pools: []string{"west/west-gpu"}}
	boost = model.Action{Kind: model.ActionPriority, Boost: 10}
)

func reserve(node string) model.Action {
	return model.Action{Kind: model.ActionReservation, Nodes: []string{node}, At: epoch.Add(time.Hour), Expires: epoch.Add(2 * time.Hour)}
}

func TestAJobAtAnotherClusterGetsNoBoostOrReservation(t *testing.T) {
	p := newPair(t)
	require.ErrorContains(t, p.act(reserve("west1")), "only at the job's own cluster")
	require.NoError(t, p.act(send))
	require.ErrorContains(t, p.act(boost), "not passed on")
	require.ErrorContains(t, p.act(reserve("east1")), "only at the job's own cluster")
	p.cluster.Advance(epoch.Add(time.Hour))
	assert.Equal(t, []string{"mover waiting"}, p.listed(p.east))
	assert.Equal(t, []string{"rival running"}, p.listed(p.west))
}

func TestAJobTakesItsBoostAlongAndIsListedWhereItRuns(t *testing.T) {
	p := newPair(t)
	require.NoError(t, p.act(boost))
	require.NoError(t, p.act(send))
	p.cluster.Advance(epoch.Add(time.Hour))
	assert.Empty(t, p.listed(p.east))
	assert.Equal(t, []string{"rival waiting", "mover running"}, p.listed(p.west))
}

func TestAJobWithAReservationIsNotSent(t *testing.T) {
	p := newPair(t)
	require.NoError(t, p.act(reserve("east1")))
	assert.ErrorContains(t, p.act(send), "bound to a reservation")
}

func TestAClusterListsOnlyItsOwnJobsAsVictims(t *testing.T) {
	job := func(id, site, qos string) model.Record {
		return model.Record{ID: id, Site: site, QOS: qos, Preempted: qos == "low", Submitted: epoch, GPUs: 8, Runtime: time.Hour}
	}
	fleet := model.Snapshot{Sites: twoSites(), GPUTypes: map[string]model.GPUType{"A100": {MemoryGB: 80, Speed: 1}}, Policy: planner.DefaultConfig().Policy}
	s, err := sim.OnFleet([]model.Record{job("spare", "east", "low"), job("safe", "west", "normal")}, fleet)
	require.NoError(t, err)
	c, err := sim.New(s, sim.Options{})
	require.NoError(t, err)
	c.Advance(epoch)
	victims := map[string][]string{}
	for _, member := range Members(s, c) {
		state, err := member.Reader.Read(t.Context(), time.Time{})
		require.NoError(t, err)
		victims[member.Name] = state.Preemption.Victims["preemptible"]
	}
	assert.Equal(t, map[string][]string{"east": {"spare"}, "west": {}}, victims)
}
