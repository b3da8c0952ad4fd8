package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// world is a simulated cluster, steered or not, with every action that was taken.
type world struct {
	*sim.Writer
	t        *testing.T
	scenario *sim.Scenario
	config   Config
	cluster  *sim.Cluster
	actions  []model.Action
	last     *Cycle
	// drop makes the cluster ignore a kind of action.
	drop model.ActionKind
	// refuses is a job that the cluster will not pause.
	refuses string
	// edit adds to each job that is read what the simulator does not have.
	edit func(*model.State, *model.Observed)
}

func newWorld(t *testing.T) *world {
	config := DefaultConfig()
	config.Iterations, config.Threads = 1500, 1
	return &world{t: t, config: config, scenario: &sim.Scenario{
		Policy: config.Policy, Scheduler: sim.DefaultScheduler(), Datasets: map[string]model.Dataset{},
		GPUTypes: map[string]model.GPUType{"A100": {MemoryGB: 80, Speed: 1}, "H100": {MemoryGB: 80, Speed: 2.2}},
	}}
}

// site adds one of a single pool, named after it. The first is every job's home.
func (w *world) site(name, gpuType string, nodes int) *world {
	rack := model.Rack{Name: "r"}
	for n := range nodes {
		rack.Nodes = append(rack.Nodes, fmt.Sprint(name, n))
	}
	pool := model.Pool{Name: name, GPUType: gpuType, GPUsPerNode: 8, Racks: []model.Rack{rack}}
	if name == "cloud" {
		pool.Rent = &model.Rent{PerGPUHour: 4, LeadTime: model.Duration(10 * minute)}
	}
	w.scenario.Sites = append(w.scenario.Sites, model.Site{Name: name, Copy: model.Copy{GBPerHour: 1000}, Pools: []model.Pool{pool}})
	return w
}

// shortSighted gives backfill a window that is too short to keep nodes for a gang, which then needs a reservation.
func (w *world) shortSighted() *world {
	w.scenario.Scheduler.Window = 10 * minute
	return w
}

type trait func(*sim.Job)

// submit adds a job so long after nine. Its limit is its run time.
func (w *world) submit(id string, after time.Duration, gpus int, runs time.Duration, traits ...trait) *world {
	job := sim.Job{Priority: 1000, Record: model.Record{
		ID: id, Submitted: nine.Add(after), GPUs: gpus, Runtime: runs, Limit: runs, Class: "default", Site: w.scenario.Sites[0].Name,
	}}
	for _, t := range traits {
		t(&job)
	}
	w.scenario.Jobs = append(w.scenario.Jobs, job)
	return w
}

func checkpoints(j *sim.Job) { j.Checkpoint = true }
func mayRent(j *sim.Job)     { j.Rent = true }
func anywhere(j *sim.Job)    { j.AnySite, j.Data = true, "data" }

func dueIn(d time.Duration) trait   { return func(j *sim.Job) { j.Deadline = j.Submitted.Add(d) } }
func asksFor(d time.Duration) trait { return func(j *sim.Job) { j.Limit = d } }

func (w *world) Prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	if a.Kind == model.ActionPause && a.Job.ID == w.refuses {
		return nil, errors.New("its tag is gone")
	}
	changes, err := w.Writer.Prepare(ctx, a)
	assert.NoError(w.t, err, "steering asks for nothing that the cluster refuses")
	if w.actions = append(w.actions, a); a.Kind == w.drop {
		return nil, nil
	}
	return changes, err
}

func (w *world) Read(ctx context.Context, endedSince time.Time) (model.State, error) {
	state, err := w.cluster.Read(ctx, endedSince)
	for i := 0; w.edit != nil && i < len(state.Jobs); i++ {
		w.edit(&state, &state.Jobs[i])
	}
	return state, err
}

// run goes on until so long after nine.
func (w *world) run(steered bool, until time.Duration) *world {
	var err error
	w.cluster, err = sim.New(w.scenario, sim.Options{})
	require.NoError(w.t, err)
	w.Writer, w.actions = sim.NewWriter(w.cluster), nil
	cluster := Cluster{Name: sim.Name, Reader: w}
	if steered {
		cluster.Writer = w
	}
	p, err := New(w.t.Context(), w.config, InMemory, cluster)
	require.NoError(w.t, err)
	defer p.Close()
	for now := nine; now.Before(nine.Add(until)); {
		w.cluster.Advance(now)
		now, err = p.Step(w.t.Context(), now)
		require.NoError(w.t, err)
	}
	w.last = p.cycles.Shown()
	return w
}

func (w *world) runsOf(id string) (runs []sim.Run) {
	log := w.cluster.Log()
	for _, run := range log.Runs {
		if log.Jobs[run.Job].ID == id {
			runs = append(runs, run)
		}
	}
	return runs
}

// started and ended return how long after nine a job first started and last ended, or a year.
func (w *world) started(id string) time.Duration {
	if runs := w.runsOf(id); len(runs) > 0 {
		return runs[0].Start.Sub(nine)
	}
	return year
}

func (w *world) ended(id string) time.Duration {
	if runs := w.runsOf(id); len(runs) > 0 && runs[len(runs)-1].Outcome == sim.Done {
		return runs[len(runs)-1].End.Sub(nine)
	}
	return year
}

func (w *world) did(kind model.ActionKind) (jobs []string) {
	for _, a := range w.actions {
		if a.Kind == kind && !a.Undo {
			jobs = append(jobs, a.Job.ID)
		}
	}
	return jobs
}

func TestOnePauseMeetsADeadlineAndThePausedJobGetsItsNodesBack(t *testing.T) {
	w := newWorld(t).site("home", "A100", 1).submit("long", 0, 8, 20*hour, checkpoints).
		submit("rival", minute, 8, 20*hour).submit("urgent", 67*minute, 8, 2*hour, dueIn(150*minute))
	assert.Greater(t, w.run(false, day).ended("urgent"), 20*hour)

	w.run(true, 10*hour)
	assert.LessOrEqual(t, w.ended("urgent"), 217*minute)
	assert.Equal(t, []string{"long"}, w.did(model.ActionPause))
	require.Len(t, w.runsOf("long"), 2)
	assert.WithinDuration(t, nine.Add(w.ended("urgent")), w.runsOf("long")[1].Start, minute)
	assert.Less(t, w.actions[len(w.actions)-1].Due.Sub(nine), 4*hour, "more than ten cycles write nothing")
}

func TestAJobThatDidNotOptInIsNeverPausedMovedOrRentedFor(t *testing.T) {
	w := newWorld(t).site("home", "A100", 1).site("far", "H100", 1).site("cloud", "H100", 1).
		submit("long", 0, 8, 20*hour).submit("urgent", hour, 8, 2*hour, dueIn(3*hour)).run(true, day)
	assert.Equal(t, 20*hour, w.started("urgent").Truncate(minute))
	assert.Empty(t, slices.Concat(w.did(model.ActionPause), w.did(model.ActionPlacement), w.did(model.ActionCopy)))
}

func TestAJobMovesToAnotherSiteOnceItsDataIsThere(t *testing.T) {
	w := newWorld(t).site("home", "A100", 1).site("far", "H100", 1).submit("long", 0, 8, 20*hour).submit("mover", 0, 8, 4*hour, anywhere)
	w.scenario.Datasets["data"] = model.Dataset{GB: 500, Sites: []string{"home"}}
	w.run(true, 3*hour)
	assert.Equal(t, "far", w.runsOf("mover")[0].Pool.Name)
	assert.Equal(t, []string{"mover"}, w.did(model.ActionCopy))
	placed := w.actions[slices.IndexFunc(w.actions, func(a model.Action) bool { return a.Kind == model.ActionPlacement })]
	assert.GreaterOrEqual(t, placed.Due.Sub(nine), 30*minute)
	assert.LessOrEqual(t, w.started("mover"), 36*minute)
}

func TestAJobIsNotMovedToGPUsOnWhichItsLimitWouldKillIt(t *testing.T) {
	for gpuType, pool := range map[string]string{"A100": "home", "H100": "far"} {
		w := newWorld(t).site("home", "H100", 1).site("far", gpuType, 1).submit("long", 0, 8, 20*hour, asksFor(10*hour)).
			submit("mover", 0, 8, 5*hour, asksFor(3*hour), func(j *sim.Job) { j.AnySite = true }).run(true, 14*hour)
		require.Len(t, w.runsOf("mover"), 1)
		assert.Equal(t, pool, w.runsOf("mover")[0].Pool.Name)
	}
}

func TestADeadlineIsNotGivenUpForWantOfAForecast(t *testing.T) {
	w := newWorld(t).site("home", "A100", 1).site("cloud", "A100", 1).submit("long", 0, 8, 20*hour).
		submit("urgent", minute, 8, hour, asksFor(0), dueIn(4*hour), mayRent).run(true, 4*hour)
	assert.Less(t, w.ended("urgent"), 4*hour)
}

func TestAPausedJobsWayBackDoesNotKeepOutASuccessorThatSharesTheNode(t *testing.T) {
	w := newWorld(t).site("home", "A100", 1).submit("long", 0, 8, 20*hour, checkpoints).
		submit("urgent", 62*minute, 4, 10*minute, asksFor(20*minute), dueIn(35*minute)).run(true, 3*hour)
	assert.Equal(t, []string{"long"}, w.did(model.ActionPause))
	assert.LessOrEqual(t, w.ended("urgent"), 97*minute)
	assert.Len(t, w.runsOf("long"), 2)
}

func TestRentIsPutOffInCaseOwnGPUsComeFree(t *testing.T) {
	for runs, pool := range map[time.Duration]string{2 * hour: "home", 20 * hour: "cloud"} {
		w := newWorld(t).site("home", "A100", 1).site("cloud", "A100", 1).
			submit("other", 0, 8, runs, asksFor(20*hour)).submit("urgent", minute, 8, 2*hour, dueIn(8*hour), mayRent).run(true, 9*hour)
		assert.Equal(t, pool, w.runsOf("urgent")[0].Pool.Name)
		assert.Less(t, w.ended("urgent"), 8*hour)
	}
}

func TestABookedGangStartsOnTimeWhileJobsKeepArrivingAndShortOnesBackfill(t *testing.T) {
	w := newWorld(t).site("home", "A100", 12).submit("holder", 0, 16, 4*hour).submit("gang", minute, 96, 6*hour)
	for i := range 20 {
		w.submit(fmt.Sprint("long", i), time.Duration(i+1)*11*minute, 8, 12*hour, func(j *sim.Job) { j.Priority = 999 })
	}
	w.submit("short", hour, 8, hour).scenario.Scheduler.Window = hour
	assert.Greater(t, w.run(false, day).started("gang"), 12*hour)

	w.run(true, 5*hour)
	assert.InDelta(t, 4*hour, w.started("gang"), float64(minute))
	assert.Less(t, w.ended("short"), 2*hour+6*minute)
}

func TestThePlanGoesRoundAJobThatIgnoresItsSignal(t *testing.T) {
	w := newWorld(t).site("home", "A100", 1).site("cloud", "A100", 1).submit("deaf", 0, 8, 20*hour, checkpoints).
		submit("urgent", hour, 8, 2*hour, dueIn(4*hour), mayRent)
	w.drop = model.ActionPause
	w.run(true, 6*hour)
	assert.Equal(t, []string{"deaf"}, w.did(model.ActionPause), "it is signalled once")
	assert.Less(t, w.ended("urgent"), 5*hour)
}

func TestNoJobIsPausedForAGangIfAnotherThatItNeedsIsRefused(t *testing.T) {
	for _, refuses := range []string{"a", "b"} {
		w := newWorld(t).site("home", "A100", 2).submit("a", 0, 8, 20*hour, checkpoints).submit("b", 0, 8, 20*hour, checkpoints).
			submit("gang", hour, 16, hour, dueIn(90*minute))
		w.refuses = refuses
		for _, run := range w.run(true, 2*hour).cluster.Log().Runs {
			assert.Empty(t, run.Outcome, "with %s refused", refuses)
		}
	}
}

func TestNoRoundBothStartsAndStopsAJob(t *testing.T) {
	w := newWorld(t).site("home", "A100", 4)
	for i := range 40 {
		traits := []trait{checkpoints}
		if i%3 == 2 {
			traits = append(traits, dueIn(3*hour))
		}
		w.submit(fmt.Sprint(i), time.Duration(i)*17*minute, 4<<(i%4), cmp.Or(time.Duration(2-i%3)*3*hour, hour), traits...)
	}
	w.run(true, day)
	require.NotEmpty(t, w.did(model.ActionPause))
	for _, pause := range w.actions {
		for _, a := range w.actions {
			if pause.Kind == model.ActionPause && a.Job == pause.Job && a.Due.Equal(pause.Due) && a.Kind != model.ActionPause {
				assert.True(t, a.Undo, "%s for job %s", a.Kind, a.Job.ID)
			}
		}
	}
}

// Two users submit by turns, with no limit. One's jobs take 3 hours, and the other's 20 minutes.
func TestJobsWithNoLimitAreOrderedByTheirHistory(t *testing.T) {
	meanWait := func(steered bool) (wait time.Duration) {
		w := newWorld(t).site("home", "A100", 2)
		w.config.Iterations = 100
		for i := range 40 {
			user := func(j *sim.Job) { j.User = fmt.Sprint("user", i%2) }
			w.submit(fmt.Sprint(i), time.Duration(i)*30*minute, 8, []time.Duration{3 * hour, 20 * minute}[i%2], asksFor(0), user)
		}
		w.run(steered, 36*hour)
		for i := range 40 {
			wait += (w.started(fmt.Sprint(i)) - time.Duration(i)*30*minute) / 40
		}
		return wait
	}
	assert.Less(t, meanWait(true), meanWait(false)*4/5)
}

// The holders end after 2 and 3 hours, before their limits. A reservation would have gone by those. The long
// jobs have a higher priority, and come between two ticks while a node is free.
func TestBackfillKeepsNodesForABoostedGang(t *testing.T) {
	w := newWorld(t).site("home", "A100", 2).submit("one", 0, 8, 2*hour, asksFor(4*hour)).submit("two", 0, 8, 3*hour, asksFor(4*hour)).
		submit("gang", minute, 16, hour, func(j *sim.Job) { j.Priority = 900 })
	for i := range 4 {
		w.submit(fmt.Sprint("long", i), 2*hour+time.Duration(1+i)*minute+time.Second, 8, 4*hour)
	}
	assert.Greater(t, w.run(false, 5*hour).started("gang"), 5*hour)
	assert.Equal(t, 3*hour, w.run(true, 5*hour).started("gang"))
	assert.False(t, slices.ContainsFunc(w.actions, func(a model.Action) bool { return a.Kind == model.ActionReservation }))
}
