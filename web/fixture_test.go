package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
)

var morning = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

const markupName = `<b id="markup">"bold" & more</b>`

// The secrets of withTokens. The last sees only the team vision.
const (
	operator = "operator-0123456789"
	viewer   = "viewer-0123456789"
	member   = "member-0123456789"
)

func withTokens(t testing.TB) Config {
	t.Helper()
	token := func(secret string, token Token) Token {
		token.File = filepath.Join(t.TempDir(), "token")
		require.NoError(t, os.WriteFile(token.File, []byte(secret+"\n"), 0o600))
		return token
	}
	return Config{Tokens: []Token{
		token(operator, Token{Name: "ops", Role: "operator"}), token(viewer, Token{Name: "wall", Role: "viewer"}),
		token(member, Token{Name: "vision", Role: "viewer", Teams: []string{"vision"}}),
	}}
}

// site is the real planner in advisor mode beside a simulated cluster of three full nodes, and a server for it.
// The job urgent meets its deadline only if long is paused, and doomed cannot meet its own.
type site struct {
	t       testing.TB
	url     string
	server  *Server
	cluster *sim.Cluster
	status  atomic.Pointer[Status]
	elapsed atomic.Int64
	// cutOff makes the cluster unreadable, and reads counts the attempts.
	cutOff atomic.Bool
	reads  atomic.Int64
	// edits change each state that is read.
	edits []func(*model.State)
}

func newSite(t testing.TB, c Config, edits ...func(*planner.Config)) *site {
	t.Helper()
	return newSiteIn(t, planner.Advisor, c, edits)
}

// newShadowSite is newSite in shadow mode.
func newShadowSite(t testing.TB, c Config) *site {
	t.Helper()
	return newSiteIn(t, planner.Shadow, c, nil)
}

func newSiteIn(t testing.TB, mode planner.Mode, c Config, edits []func(*planner.Config)) *site {
	t.Helper()
	job := func(id, team string, gpus, hours int, ago time.Duration) model.Record {
		length := time.Duration(hours) * time.Hour
		return model.Record{ID: id, Team: team, User: team + "-user", GPUs: gpus, Runtime: length, Limit: length, Submitted: morning.Add(-ago)}
	}
	long, urgent := job("long", "vision", 8, 20, time.Hour), job("urgent", "speech", 8, 1, time.Minute)
	queued, doomed := job("4711", "vision", 16, 2, 10*time.Minute), job("west/doomed", "speech", 16, 3, time.Minute)
	long.Checkpoint, urgent.Deadline, queued.Name, doomed.Deadline = true, morning.Add(80*time.Minute), markupName, morning.Add(time.Hour)
	scenario, err := sim.OnGPUs([]model.Record{long, job("steady", "speech", 16, 10, time.Hour), urgent, queued, doomed}, 24)
	require.NoError(t, err)
	s := &site{t: t}
	s.cluster, err = sim.New(scenario, sim.Options{})
	require.NoError(t, err)

	config := shadow.ConfigFor(scenario, planner.DefaultConfig())
	config.Iterations, config.Threads, config.ForecastStarts = 3000, 1, "tick"
	for _, edit := range edits {
		edit(&config)
	}
	modes := map[model.ActionKind]planner.Mode{}
	for _, kind := range []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement, model.ActionPause} {
		modes[kind] = mode
	}
	cluster := planner.Cluster{Name: sim.Name, Reader: s, Modes: modes, Meter: s}
	if mode != planner.Shadow {
		cluster.Writer = sim.NewWriter(s.cluster)
	}
	p, err := planner.New(t.Context(), config, planner.InMemory, cluster)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })

	s.status.Store(&Status{})
	s.server, err = New(Options{Config: c, Status: s.Status, Planner: p, Mode: mode, Now: s.now})
	require.NoError(t, err)
	listener, err := c.Listen("127.0.0.1:0")
	require.NoError(t, err)
	s.url = strings.TrimSuffix(c.URL(listener), "/")
	ended := make(chan error, 1)
	go func() { ended <- s.server.Serve(t.Context(), listener) }()
	t.Cleanup(func() { assert.NoError(t, <-ended) })
	return s
}

func (s *site) Status() Status { return *s.status.Load() }
func (s *site) now() time.Time { return morning.Add(time.Duration(s.elapsed.Load())) }

func (s *site) Read(ctx context.Context, since time.Time) (model.State, error) {
	if s.reads.Add(1); s.cutOff.Load() {
		return model.State{}, errors.New("connection refused")
	}
	state, err := s.cluster.Read(ctx, since)
	for _, edit := range s.edits {
		edit(&state)
	}
	return state, err
}

// submit makes the reads show one more waiting job, which is like 4711. The simulated scheduler never starts it.
func (s *site) submit(id, team, name string) *site {
	submitted := s.now()
	s.edits = append(s.edits, func(state *model.State) {
		o := state.Jobs[slices.IndexFunc(state.Jobs, func(o model.Observed) bool { return o.ID.ID == "4711" })]
		o.ID.ID, o.ID.Submitted, o.Account, o.User, o.Name = id, submitted, team, team+"-user", name
		state.Jobs = append(state.Jobs, o)
	})
	return s
}

// Measure finds the job steady at work on only one of its nodes, and knows nothing of the others.
func (s *site) Measure(_ context.Context, state *model.State, now time.Time) ([]*model.Use, error) {
	uses := make([]*model.Use, len(state.Jobs))
	for i, o := range state.Jobs {
		if hours := now.Sub(o.Started).Hours(); o.ID.ID == "steady" && len(o.Holds) > 0 {
			idle := &model.Idle{GPUs: 8, For: model.Duration(model.DefaultIdleAfter), Nodes: []string{o.Holds[1].Node}}
			uses[i] = &model.Use{Source: "prometheus", Until: now, Measured: 16 * hours, Busy: 4 * hours, MemoryGB: new(61.0), Idle: idle}
		}
	}
	return uses, nil
}

// withBudgets gives vision more than it has, and speech less.
func withBudgets(c *planner.Config) {
	c.Sharing.Window = model.Duration(4 * time.Hour)
	c.Sharing.Budgets = []model.Share{{Name: "research", Weight: 1}, {Name: "vision", Parent: "research", Weight: 3}, {Name: "speech", Parent: "research", Weight: 1}}
}

// step lets time pass, and then the planner work.
func (s *site) step(after time.Duration) *site {
	s.elapsed.Add(int64(after))
	s.cluster.Advance(s.now())
	p := s.server.options.Planner
	_, failure := p.Step(s.t.Context(), s.now())
	cycle, _ := p.LatestPlanned(s.t.Context())
	standing, _ := p.Standing(s.t.Context())
	s.status.Store(&Status{Cycle: cycle, Standing: standing, Failure: failure, Next: p.NextCycle()})
	s.server.pollStore(s.t.Context())
	return s
}

// pauseAdvice returns the open advice that saves the urgent job.
func (s *site) pauseAdvice() planner.Advice {
	s.t.Helper()
	open, err := s.server.options.Planner.OpenAdvice(s.t.Context())
	require.NoError(s.t, err)
	require.NotEmpty(s.t, open)
	require.Equal(s.t, "urgent", open[0].For.ID)
	return open[0]
}

type reply struct {
	status int
	header http.Header
	body   string
}

// ask sends a request such as "GET /healthz" or "POST /api/v1/what-if {…}", with headers as names and values in turn.
func (s *site) ask(token, line string, headers ...string) reply {
	s.t.Helper()
	parts := append(strings.SplitN(line, " ", 3), "")
	request, err := http.NewRequestWithContext(s.t.Context(), parts[0], s.url+parts[1], strings.NewReader(parts[2]))
	require.NoError(s.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Add(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

// document expects a request to succeed.
func document[T any](s *site, token, line string, headers ...string) (value T) {
	s.t.Helper()
	r := s.ask(token, line, headers...)
	require.Equal(s.t, http.StatusOK, r.status, r.body)
	require.NoError(s.t, json.Unmarshal([]byte(r.body), &value))
	return value
}
