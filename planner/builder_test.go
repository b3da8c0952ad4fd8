package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/model"
)

const (
	minute = time.Minute
	hour   = time.Hour
	day    = 24 * time.Hour
	year   = 365 * day
)

var nine = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

// lab is a cluster under test, and its own reader.
type lab struct {
	model.State
	err   error
	since []time.Time
}

func newLab(name string) *lab {
	return &lab{State: model.State{Cluster: name, NodeSets: map[string][]string{}, Queues: map[string][]string{}}}
}

func (l *lab) Read(_ context.Context, since time.Time) (model.State, error) {
	l.since = append(l.since, since)
	return l.State, l.err
}

// pool adds nodes of 8 GPUs, two to a rack, named name0, name1 and so on, with a queue and a node set of that name.
func (l *lab) pool(name, gpuType string, nodes int) *lab {
	return l.poolAt(l.Cluster, name, gpuType, nodes)
}

func (l *lab) poolAt(site, name, gpuType string, nodes int) *lab {
	p := model.Pool{Name: name, GPUType: gpuType, GPUsPerNode: 8}
	for i := range nodes {
		l.Queues[name] = append(l.Queues[name], fmt.Sprint(name, i))
	}
	for rack := range slices.Chunk(l.Queues[name], 2) {
		p.Racks = append(p.Racks, model.Rack{Name: rack[0], Nodes: rack})
	}
	l.NodeSets[name] = l.Queues[name]
	if len(l.Sites) == 0 || l.Sites[len(l.Sites)-1].Name != site {
		l.Sites = append(l.Sites, model.Site{Name: site})
	}
	last := &l.Sites[len(l.Sites)-1]
	last.Pools = append(last.Pools, p)
	return l
}

type option func(*model.Observed)

// job adds a job that was submitted at nine and waits for a whole node for an hour.
func (l *lab) job(id string, options ...option) *lab {
	o := model.Observed{
		ID: model.JobID{Cluster: l.Cluster, ID: id, Submitted: nine}, User: "ada", Account: "vision", Phase: model.PhaseWaiting,
		GPUs: 8, Nodes: 1, GPUsPerNode: 8, Limit: hour, LimitKind: model.LimitSet, Requeueable: true,
	}
	for _, apply := range options {
		apply(&o)
	}
	l.Jobs = append(l.Jobs, o)
	return l
}

func limit(d time.Duration) option  { return func(o *model.Observed) { o.Limit = d } }
func waited(d time.Duration) option { return func(o *model.Observed) { o.ID.Submitted = nine.Add(-d) } }
func priority(p int64) option       { return func(o *model.Observed) { o.Priority = p } }
func gang(nodes int) option         { return func(o *model.Observed) { o.Nodes, o.GPUs = nodes, 8*nodes } }
func unlimited(o *model.Observed)   { o.Limit, o.LimitKind = 0, model.LimitUnlimited }

func in(queue string) option {
	return func(o *model.Observed) { o.Queues, o.NodeSet = []string{queue}, queue }
}

func tags(text string) option {
	return func(o *model.Observed) {
		o.Tags = map[string]string{}
		for tag := range strings.SplitSeq(text, ",") {
			name, value, _ := strings.Cut(tag, "=")
			o.Tags[name] = value
		}
	}
}

func holding(ran time.Duration, holds ...model.Hold) option {
	return func(o *model.Observed) {
		o.Phase, o.Started, o.Holds = model.PhaseRunning, nine.Add(-ran), holds
		o.Nodes, o.GPUsPerNode, o.GPUs = len(holds), holds[0].GPUs, len(holds)*holds[0].GPUs
	}
}

func running(ran time.Duration, nodes ...string) option {
	var holds []model.Hold
	for _, node := range nodes {
		holds = append(holds, model.Hold{Node: node, GPUs: 8, Share: 8})
	}
	return holding(ran, holds...)
}

// made is a snapshot under test.
type made struct {
	model.Snapshot
	t        *testing.T
	warnings string
}

func snapshotOf(t *testing.T, config Config, labs ...*lab) made {
	t.Helper()
	return snapshotAt(t, config, nine, labs...)
}

func snapshotAt(t *testing.T, config Config, now time.Time, labs ...*lab) made {
	t.Helper()
	var states []model.State
	for _, l := range labs {
		states = append(states, l.State)
	}
	m, err := NewMaker(config, now, states...)
	require.NoError(t, err)
	s, warnings := m.Snapshot()
	require.NoError(t, s.Validate())
	return made{s, t, strings.Join(warnings, "\n")}
}

func (s made) job(id string) *model.Job {
	s.t.Helper()
	i := slices.IndexFunc(s.Jobs, func(j model.Job) bool { return j.ID == id })
	require.GreaterOrEqual(s.t, i, 0, "job %s is not in the snapshot: %s", id, s.reason(id))
	return &s.Jobs[i]
}

func (s made) reason(id string) string {
	for _, thing := range s.LeftAlone {
		if thing.ID == id {
			return thing.Reason
		}
	}
	return ""
}

// pools are those that the model's own rules open to the job.
func (s made) pools(id string) (pools []string) {
	s.t.Helper()
	problem, err := model.NewProblem(s.Snapshot)
	require.NoError(s.t, err)
	for _, site := range s.Sites {
		for _, p := range site.Pools {
			if problem.Objection(s.job(id), p.Name) == "" {
				pools = append(pools, p.Name)
			}
		}
	}
	return pools
}

// blocked returns the GPUs of a node that blocks hold, so long after nine.
func (s made) blocked(node string, after time.Duration) (gpus int) {
	for _, b := range s.Blocks {
		if at := nine.Add(after); slices.Contains(b.Nodes, node) && !b.From.After(at) && b.Until.After(at) {
			if gpus += b.GPUs; b.GPUs == 0 {
				return 8
			}
		}
	}
	return gpus
}

func quickConfig() Config {
	config := DefaultConfig()
	config.Iterations, config.Threads = 200, 1
	return config
}

func start(t testing.TB, config Config, store string, labs ...*lab) *Planner {
	t.Helper()
	var clusters []Cluster
	for _, l := range labs {
		clusters = append(clusters, Cluster{Name: l.Cluster, Reader: l})
	}
	p, err := New(t.Context(), config, store, clusters...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	return p
}

// step runs the cycle that is due so long after nine.
func step(t testing.TB, p *Planner, after time.Duration) *Cycle {
	t.Helper()
	_, err := p.Step(t.Context(), nine.Add(after))
	require.NoError(t, err)
	c, err := p.Latest(t.Context())
	require.NoError(t, err)
	require.Equal(t, nine.Add(after), c.At)
	return c
}
