package booking

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func cpus(n int64) model.Resources { return model.Resources{model.MilliCPUs: 1000 * n} }

// fleetWithCPUs has the nodes n0 to n3, of 64 CPUs each.
func fleetWithCPUs() model.Snapshot {
	s, _ := fleet(1)
	s.Sites[0].Pools[0].Resources = cpus(64)
	return s
}

// addRandomResources gives a random snapshot CPUs, occupants and rack rules.
func addRandomResources(r *rand.Rand, s *model.Snapshot) {
	pool := &s.Sites[0].Pools[0]
	pool.Resources, pool.NodeResources = cpus(64), map[string]model.Resources{"n1": cpus(32), "n2": cpus(128)}
	amounts := []model.Resources{cpus(4), cpus(4), cpus(16), cpus(40), cpus(60), {model.MilliCPUs: model.AllOfIt}}
	for i := range s.Jobs {
		job := &s.Jobs[i]
		job.Needs = amounts[r.IntN(len(amounts))]
		job.RackRules = map[string]model.RackRule{"p": {Segment: r.IntN(2) * (2 - job.Nodes%2), WholeRacks: r.IntN(12) == 0}}
	}
	for range r.IntN(5) {
		from := now.Add(time.Duration(r.IntN(400)-200) * time.Minute)
		s.Occupants = append(s.Occupants, model.Occupant{
			Nodes: pool.Nodes()[r.IntN(pool.Size()):][:1], From: from, Until: from.Add(time.Duration(r.IntN(900)) * time.Minute),
			Resources: amounts[r.IntN(len(amounts))], WholeRacks: r.IntN(8) == 0,
		})
	}
}

func boardOf(t *testing.T, s *model.Snapshot) *Board {
	t.Helper()
	b, err := New(s, known(s))
	require.NoError(t, err)
	return b
}

func TestNoJobIsMovedOffANodeThatAnOccupantKeepsBusy(t *testing.T) {
	for occupied, moves := range map[int64]bool{2: true, 40: false} {
		s := fleetWithCPUs()
		for i, node := range []string{"n0", "n1"} {
			s.Jobs = append(s.Jobs, model.Job{
				ID: "on-" + node, Class: "c", Nodes: 1, GPUsPerNode: 1 + 5*i, Work: 200 * oneSlot, Checkpoint: i == 0,
				Running: &model.Running{Pool: "p", Nodes: []string{node}, Since: now.Add(-time.Hour)},
			})
		}
		s.Occupants = []model.Occupant{{Nodes: []string{"n0"}, From: now, Until: now.Add(48 * time.Hour), Resources: cpus(occupied)}}
		boardOf(t, &s).Pack(Prices{Node: 0.25})
		assert.Equal(t, moves, s.Jobs[0].Booked != nil, "beside %d CPUs", occupied)
	}
}

func TestTheOnlyNodeThatIsLargeEnoughForAJobIsNoHeadroom(t *testing.T) {
	s := fleetWithCPUs()
	s.Sites[0].Pools[0].NodeResources = map[string]model.Resources{"n0": cpus(128)}
	for id, needs := range []int64{8, 100} {
		s.Jobs = append(s.Jobs, model.Job{ID: string(rune('a' + id)), Class: "c", Nodes: 1, GPUsPerNode: 1, Needs: cpus(needs), Work: 50 * oneSlot})
	}
	boardOf(t, &s).Headroom(HeadroomNeed{Limit: oneSlot, Nodes: map[string]int{"p": 1}, RanShortJob: func(string) bool { return true }})
	assert.Equal(t, []string{"n1"}, s.Headroom.Nodes)
}

func TestAGangThatNeedsAllCPUsIsBooked(t *testing.T) {
	for needs, booked := range map[int64]bool{32: false, 64: true} {
		s := fleetWithCPUs()
		s.Jobs = []model.Job{{ID: "gang", Class: "c", Nodes: 2, GPUsPerNode: 4, Needs: cpus(needs), Work: oneSlot}}
		boardOf(t, &s).Gangs([]Gang{{Job: 0}}, 100)
		assert.Equal(t, booked, s.Jobs[0].Booked != nil, "with %d CPUs", needs)
	}
}
