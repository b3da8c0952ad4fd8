package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/model"
)

var now = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

const hour = model.Duration(time.Hour)

func at(hours float64) time.Time { return now.Add(time.Duration(hours * float64(time.Hour))) }

// fleet has ten slots of an hour. Pool "home" has the racks a1, a2 and b1, b2 at speed 1, "far" has f1
// at speed 2 at another site, and "spot" has s1 at speed 1 for 3 a GPU-hour. Every node has 8 GPUs.
func fleet(jobs ...model.Job) model.Snapshot {
	pool := func(name, gpuType string, racks ...[]string) model.Pool {
		p := model.Pool{Name: name, GPUType: gpuType, GPUsPerNode: 8}
		for _, nodes := range racks {
			p.Racks = append(p.Racks, model.Rack{Name: "of-" + nodes[0], Nodes: nodes})
		}
		return p
	}
	spot := pool("spot", "A100", []string{"s1"})
	spot.Rent = &model.Rent{PerGPUHour: 3, Spot: true, LeadTime: hour / 6}
	link := model.Copy{GBPerHour: 100, CostPerGB: 0.5}
	return model.Snapshot{
		Version: 1, Now: now, Jobs: jobs,
		Policy: model.Policy{
			Horizon: 10 * hour, Slot: hour,
			Classes: map[string]model.Class{
				"batch":  {Value: 1, Waiting: 0.5},
				"urgent": {Value: 2, Waiting: 0.5, Late: 1000, LatePerHour: 10, MayRent: true},
			},
			Pause: model.PausePolicy{Window: 2 * hour, Checkpoint: hour, Restart: hour, CostPerGPU: 0.25},
			Churn: model.ChurnPolicy{Cost: 5, Tolerance: hour},
		},
		GPUTypes: map[string]model.GPUType{"A100": {MemoryGB: 80, Speed: 1}, "H200": {MemoryGB: 141, Speed: 2}},
		Sites: []model.Site{
			{Name: "here", Copy: link, Pools: []model.Pool{pool("home", "A100", []string{"a1", "a2"}, []string{"b1", "b2"}), spot}},
			{Name: "there", Copy: link, Pools: []model.Pool{pool("far", "H200", []string{"f1"})}},
		},
	}
}

type option func(*model.Job)

// job is one whole node for four hours, unless an option says otherwise.
func job(id string, options ...option) model.Job {
	j := model.Job{ID: id, Class: "batch", Nodes: 1, GPUsPerNode: 8, Work: 4 * hour}
	for _, o := range options {
		o(&j)
	}
	return j
}

func urgent(j *model.Job)      { j.Class = "urgent" }
func checkpoints(j *model.Job) { j.Checkpoint = true }
func dataHere(j *model.Job)    { j.Data = &model.Data{GB: 150, Sites: []string{"here"}} }
func arrives(j *model.Job)     { j.Data.Arriving = map[string]time.Time{"there": at(0.5)} }
func onlyHere(j *model.Job)    { j.Sites = []string{"here"} }

func nodes(n int) option           { return func(j *model.Job) { j.Nodes = n } }
func gpus(n int) option            { return func(j *model.Job) { j.GPUsPerNode = n } }
func tier(n int) option            { return func(j *model.Job) { j.Tier = n } }
func work(d model.Duration) option { return func(j *model.Job) { j.Work = d } }
func due(hours float64) option     { return func(j *model.Job) { j.Deadline = at(hours) } }

// withCPUs is fleet with 64 units of CPU on each node of "home", but 32 on b2.
func withCPUs(jobs ...model.Job) model.Snapshot {
	s := fleet(jobs...)
	home := &s.Sites[0].Pools[0]
	home.Resources, home.NodeResources = model.Resources{model.MilliCPUs: 64}, map[string]model.Resources{"b2": {model.MilliCPUs: 32}}
	return s
}

func cpus(n int64) option {
	return func(j *model.Job) { j.Needs = model.Resources{model.MilliCPUs: n} }
}

// inRacks lets the job span any number of racks, but for a rule in the pool "home".
func inRacks(rule model.RackRule) option {
	return func(j *model.Job) { j.MaxRacks, j.RackRules = j.Nodes, map[string]model.RackRule{"home": rule} }
}

func runsOn(names ...string) option {
	return func(j *model.Job) { j.Nodes, j.Running = len(names), &model.Running{Pool: "home", Nodes: names} }
}

func start(id string, hours float64, names ...string) model.Entry {
	pool := map[byte]string{'a': "home", 'b': "home", 'f': "far", 's': "spot"}[names[0][0]]
	return model.Entry{ID: id, Start: at(hours), Pool: pool, Nodes: names}
}

func paused(hours float64, e model.Entry) model.Entry {
	e.Pause = at(hours)
	return e
}

func blocked(s model.Snapshot, b model.Block) model.Snapshot {
	s.Blocks = append(s.Blocks, b)
	return s
}

func price(t *testing.T, s model.Snapshot, entries ...model.Entry) model.Verdict {
	t.Helper()
	p, err := model.NewProblem(s)
	require.NoError(t, err)
	return p.Price(model.Plan{Version: 1, Jobs: entries})
}
