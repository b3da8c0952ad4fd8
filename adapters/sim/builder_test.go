package sim

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/model"
)

var t0 = time.Date(2026, time.March, 3, 9, 0, 0, 0, time.UTC)

func duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		panic(err)
	}
	return d
}

func after(text string) time.Time { return t0.Add(duration(text)) }

// lab is a small cluster: a home site, two nodes twice as fast away, and two on demand.
type lab struct {
	*Scenario
	*Cluster
	t       *testing.T
	options Options
}

func newLab(t *testing.T, homeNodes int) *lab {
	copying := model.Copy{GBPerHour: 1000, CostPerGB: 0.01}
	cloud := newPool("cloud", "A100", 2)
	cloud.Rent = &model.Rent{PerGPUHour: 3, LeadTime: model.Duration(10 * time.Minute)}
	return &lab{t: t, Scenario: &Scenario{
		Policy: basePolicy(), Scheduler: DefaultScheduler(),
		GPUTypes: map[string]model.GPUType{"A100": {MemoryGB: 80, Speed: 1}, "H100": {MemoryGB: 80, Speed: 2}},
		Sites: []model.Site{
			{Name: "home", Copy: copying, Pools: []model.Pool{newPool("home", "A100", homeNodes)}},
			{Name: "away", Copy: copying, Pools: []model.Pool{newPool("away", "H100", 2)}},
			{Name: "cloud", Copy: copying, Pools: []model.Pool{cloud}},
		},
		Datasets: map[string]model.Dataset{"set": {GB: 500, Sites: []string{"home"}}},
	}}
}

// job adds a job. The pointer is good until the next one is added.
func (l *lab) job(id string, gpus int, submitted, runtime, limit string) *Job {
	l.Jobs = append(l.Jobs, Job{AnySite: true, Record: model.Record{
		ID: id, GPUs: gpus, Submitted: after(submitted), Runtime: duration(runtime), Limit: duration(limit), Class: "batch", Site: "home",
	}})
	return &l.Jobs[len(l.Jobs)-1]
}

func (l *lab) until(text string) *lab {
	if l.Cluster == nil {
		var err error
		l.Cluster, err = New(l.Scenario, l.options)
		require.NoError(l.t, err)
	}
	l.Advance(after(text))
	return l
}

func (l *lab) try(id string, a model.Action) ([]model.Change, error) {
	a.Job = l.seen(id).ID
	w := NewWriter(l.Cluster)
	changes, err := w.Prepare(l.t.Context(), a)
	for _, change := range changes {
		require.NoError(l.t, w.Apply(l.t.Context(), change))
	}
	return changes, err
}

func (l *lab) do(id string, a model.Action) []model.Change {
	changes, err := l.try(id, a)
	require.NoError(l.t, err)
	return changes
}

func (l *lab) state() model.State {
	state, err := l.Read(l.t.Context(), time.Unix(0, 0))
	require.NoError(l.t, err)
	return state
}

func (l *lab) seen(id string) model.Observed {
	for _, o := range l.state().Jobs {
		if o.ID.ID == id {
			return o
		}
	}
	require.FailNow(l.t, "no job "+id)
	return model.Observed{}
}

// runs lets ten days pass, and describes a job's runs, such as "home 1h-2h30m done".
func (l *lab) runs(id string) []string {
	var runs []string
	for _, r := range l.until("240h").log.Runs {
		if l.log.Jobs[r.Job].ID == id {
			runs = append(runs, fmt.Sprintf("%s %s-%s %s", r.Pool.Name, model.Duration(r.Start.Sub(t0)), model.Duration(r.End.Sub(t0)), r.Outcome))
		}
	}
	return runs
}

func (l *lab) ran(id string, want ...string) {
	l.t.Helper()
	require.Equal(l.t, want, l.runs(id), id)
}

func reserve(from, until string, nodes ...int) model.Action {
	a := model.Action{Kind: model.ActionReservation, At: after(from), Expires: after(until)}
	for _, n := range nodes {
		a.Nodes = append(a.Nodes, fmt.Sprintf("home-r00n%d", n))
	}
	return a
}

func startAt(text string) model.Action {
	return model.Action{Kind: model.ActionStartTime, At: after(text)}
}

func place(pools ...string) model.Action {
	return model.Action{Kind: model.ActionPlacement, Pools: pools}
}

var (
	pause    = model.Action{Kind: model.ActionPause}
	copyAway = model.Action{Kind: model.ActionCopy, Site: "away"}
)
