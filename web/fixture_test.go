package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // The page shows local times.
	os.Exit(m.Run())
}

var morning = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

func hours(n float64) time.Time { return morning.Add(time.Duration(n * float64(time.Hour))) }

// day builds a cycle on two own nodes, a and b, and a rented one, c. Each has 8 GPUs.
type day struct{ Cycle }

func newDay() *day {
	pool := func(name string, rent *model.Rent, nodes ...string) model.Pool {
		return model.Pool{Name: name, GPUType: "A100", GPUsPerNode: 8, Rent: rent, Racks: []model.Rack{{Name: "r", Nodes: nodes}}}
	}
	return &day{Cycle{Made: morning, Plan: model.Plan{Version: model.Version}, Snapshot: model.Snapshot{
		Version: model.Version, Now: morning,
		Policy: model.Policy{
			Horizon: model.Duration(24 * time.Hour), Slot: model.Duration(time.Hour),
			Classes: map[string]model.Class{"batch": {Value: 1, Waiting: 1, Late: 100, MayRent: true}},
			Pause:   model.PausePolicy{Window: model.Duration(4 * time.Hour), Checkpoint: model.Duration(time.Minute)},
		},
		GPUTypes: map[string]model.GPUType{"A100": {MemoryGB: 80, Speed: 1}},
		Sites: []model.Site{{Name: "fra", Copy: model.Copy{GBPerHour: 1}, Pools: []model.Pool{
			pool("own", nil, "a", "b"), pool("cloud", &model.Rent{PerGPUHour: 2}, "c"),
		}}},
	}}}
}

// waiting adds a job of 8 GPUs, which is deferred until it is given a start.
func (d *day) waiting(id string, work float64) *model.Job {
	d.Snapshot.Jobs = append(d.Snapshot.Jobs, model.Job{
		ID: id, Class: "batch", Nodes: 1, GPUsPerNode: 8, Checkpoint: true, Work: model.Duration(work * float64(time.Hour)),
	})
	return &d.Snapshot.Jobs[len(d.Snapshot.Jobs)-1]
}

func (d *day) running(id string, work float64) {
	d.waiting(id, work).Running = &model.Running{Pool: "own", Nodes: []string{"a"}}
}

func (d *day) starts(id string, from, until float64, node string) *model.Entry {
	pool := "own"
	if node == "c" {
		pool = "cloud"
	}
	d.Plan.Jobs = append(d.Plan.Jobs, model.Entry{ID: id, Start: hours(from), End: hours(until), Pool: pool, Nodes: []string{node}})
	return &d.Plan.Jobs[len(d.Plan.Jobs)-1]
}

func (d *day) crowd(jobs int) *day {
	for i := range jobs {
		d.waiting(fmt.Sprintf("job-%05d", i), 1)
	}
	return d
}

// priced holds the day to the rules.
func (d *day) priced(t *testing.T) *Cycle {
	t.Helper()
	problem, err := model.NewProblem(d.Snapshot)
	require.NoError(t, err)
	v := problem.Price(d.Plan)
	require.NoError(t, v.Err())
	d.Plan.Cost, d.Plan.Bound, d.Plan.Terms = v.Cost, 0.9*v.Cost, &v.Terms
	return &d.Cycle
}

type fakeSource struct{ atomic.Pointer[Status] }

func (f *fakeSource) Status() Status { return *f.Load() }

func sourceOf(status Status) *fakeSource {
	f := new(fakeSource)
	f.Store(&status)
	return f
}

// get asks a server, an hour after the morning, without a network.
func get(status Status, url string) *httptest.ResponseRecorder {
	if strings.HasPrefix(url, "/") {
		url = "http://localhost" + url
	}
	reply := httptest.NewRecorder()
	newHandler(sourceOf(status), func() time.Time { return hours(1) }).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, url, nil))
	return reply
}

var markup = regexp.MustCompile(`<[^>]*>`)

// read returns the words of a page.
func read(t *testing.T, status Status, url string) string {
	t.Helper()
	reply := get(status, url)
	require.Equal(t, http.StatusOK, reply.Code, reply.Body.String())
	return strings.Join(strings.Fields(markup.ReplaceAllString(reply.Body.String(), " ")), " ")
}
