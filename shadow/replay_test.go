package shadow

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner"
)

var epoch = time.Date(2026, 3, 3, 12, 0, 0, 0, time.UTC)

func after(hours float64) time.Time { return epoch.Add(time.Duration(hours * float64(time.Hour))) }

func record(id string, submitted float64, gpus int, runtime time.Duration) model.Record {
	return model.Record{ID: id, Submitted: after(submitted), GPUs: gpus, Runtime: runtime, Limit: 2 * runtime}
}

func onGPUs(t testing.TB, gpus int, records ...model.Record) *sim.Scenario {
	t.Helper()
	s, err := sim.OnGPUs(records, gpus)
	require.NoError(t, err)
	return s
}

// twoSites has 48 own GPUs, a cloud, and twelve hours of more jobs than fit.
func twoSites(t *testing.T) *sim.Scenario {
	t.Helper()
	site := func(name, gpuType string, rent *model.Rent, nodes ...string) model.Site {
		pool := model.Pool{Name: name, GPUType: gpuType, GPUsPerNode: 8, Rent: rent, Racks: []model.Rack{{Name: "r", Nodes: nodes}}}
		return model.Site{Name: name, Copy: model.Copy{GBPerHour: 1000, CostPerGB: 0.02}, Pools: []model.Pool{pool}}
	}
	s := onGPUs(t, 8)
	s.GPUTypes["H100"] = model.GPUType{MemoryGB: 80, Speed: 2}
	s.Sites = []model.Site{
		site("north", "A100", nil, "n1", "n2", "n3", "n4"), site("south", "H100", nil, "s1", "s2"),
		site("cloud", "A100", &model.Rent{PerGPUHour: 3, LeadTime: model.Duration(10 * time.Minute)}, "c1", "c2"),
	}
	s.Datasets = map[string]model.Dataset{"north": {GB: 200, Sites: []string{"north"}}, "south": {GB: 300, Sites: []string{"south"}}}
	dice := rand.New(rand.NewPCG(1, 2))
	for i := range 90 {
		r := record(fmt.Sprint("j", i), float64(i)/7.5, 1<<dice.IntN(5), time.Duration(10+dice.IntN(240))*time.Minute)
		r.Submitted, r.Limit = r.Submitted.Truncate(time.Second), 5*time.Hour
		r.Class, r.Checkpoint, r.Site = "experiment", dice.IntN(3) > 0, []string{"north", "north", "south"}[i%3]
		if r.Team = r.Site; dice.IntN(3) == 0 {
			r.Class, r.Deadline = "batch", r.Submitted.Add(r.Runtime+time.Duration(dice.IntN(120))*time.Minute)
		}
		s.Jobs = append(s.Jobs, sim.Job{Record: r, Data: r.Site, AnySite: true, Rent: r.Class == "batch"})
	}
	return s
}

func replayed(t testing.TB, s *sim.Scenario, policies ...string) *Ladder {
	t.Helper()
	config := planner.DefaultConfig()
	config.Iterations = 100
	ladder, err := Replay(t.Context(), s, ReplayOptions{Policies: policies, Planner: config})
	require.NoError(t, err)
	return ladder
}

// runRows returns the CSV of the runs, without its header.
func runRows(t *testing.T, l *Ladder) [][]string {
	t.Helper()
	var text bytes.Buffer
	require.NoError(t, l.WriteRuns(&text))
	rows, err := csv.NewReader(&text).ReadAll()
	require.NoError(t, err)
	require.Equal(t, []string{"policy", "job", "pool", "nodes", "gpus_per_node", "start", "end", "outcome"}, rows[0])
	return rows[1:]
}

// decisions returns every start, stop and copy before a time.
func decisions(rung *Rung, before time.Time) []string {
	var all []string
	for _, run := range rung.log.Runs {
		id := rung.log.Jobs[run.Job].ID
		if run.Start.Before(before) {
			all = append(all, fmt.Sprint(id, " starts ", run.Start, run.Nodes))
		}
		if run.End.Before(before) {
			all = append(all, fmt.Sprint(id, " ", run.Outcome, " ", run.End))
		}
	}
	for _, c := range rung.log.Copies {
		if c.At.Before(before) {
			all = append(all, fmt.Sprint(rung.log.Jobs[c.Job].ID, " copies ", c.At))
		}
	}
	return all
}

func TestNoPolicySeesTheFuture(t *testing.T) {
	now, end := after(6), after(1000)
	// The policy sorted is left out: it picks the best of its orders with hindsight, which only makes it harder to beat.
	for _, policy := range []string{PolicyScheduler, PolicyEDF, PolicyGreedy, PolicyDayahead} {
		t.Run(policy, func(t *testing.T) {
			base := &replayed(t, twoSites(t), policy).Policies[0]
			require.Greater(t, len(decisions(base, now)), 40)
			if policy == PolicyGreedy || policy == PolicyDayahead {
				require.Contains(t, fmt.Sprint(decisions(base, now)), " paused ", "a policy that does not steer could not show what it knows")
			}
			unfinished := map[string]bool{}
			for _, run := range base.log.Runs {
				unfinished[base.log.Jobs[run.Job].ID] = !run.End.Before(now)
			}
			for name, change := range map[string]func(s *sim.Scenario){
				"other future jobs": func(s *sim.Scenario) {
					for i := range s.Jobs {
						if job := &s.Jobs[i]; !job.Submitted.Before(now) {
							job.GPUs, job.Submitted, job.Deadline = 16, job.Submitted.Add(time.Hour), job.Submitted.Add(3*time.Hour)
						}
					}
				},
				"no future jobs": func(s *sim.Scenario) {
					s.Jobs = slices.DeleteFunc(s.Jobs, func(job sim.Job) bool { return !job.Submitted.Before(now) })
				},
				"longer true run times": func(s *sim.Scenario) {
					for i := range s.Jobs {
						if unfinished[s.Jobs[i].ID] {
							s.Jobs[i].Runtime += 45 * time.Minute
						}
					}
				},
			} {
				s := twoSites(t)
				change(s)
				changed := &replayed(t, s, policy).Policies[0]
				assert.Equal(t, decisions(base, now), decisions(changed, now), name)
				assert.NotEqual(t, decisions(base, end), decisions(changed, end), name)
			}
		})
	}
}

func TestAPauseCostsWhatTheFleetSays(t *testing.T) {
	config := planner.DefaultConfig()
	for name, c := range map[string]struct{ each, perGPU, want float64 }{
		"a price for each pause":         {10, 0.25, 12},
		"a snapshot that a planner made": {config.PauseThreshold, 0.25 + config.PauseThresholdPerGPU, 2},
		"one with a lower threshold":     {config.PauseThreshold, 1.25, 10},
	} {
		t.Run(name, func(t *testing.T) {
			s := onGPUs(t, 8, pausable(record("long", 0, 8, 10*time.Hour)), due(record("urgent", 1, 8, time.Hour), 4), record("last", 20, 1, time.Hour))
			s.Policy.Pause.Cost, s.Policy.Pause.CostPerGPU = c.each, c.perGPU
			for _, rung := range replayed(t, s, PolicyGreedy, PolicyDayahead).Policies {
				assert.Equal(t, 1, rung.Pauses, rung.Name)
				assert.InDelta(t, c.want, rung.Terms.Pauses, 1e-9, rung.Name)
			}
		})
	}
}

func TestAFleetSlowerThanItsHistoryIsNoted(t *testing.T) {
	s := onGPUs(t, 8)
	for speed, note := range map[float64]string{1: "", 0.6: "", 0.4: "1 of the jobs would run past their limit in pool gpu, at speed 0.4"} {
		fleet := model.Snapshot{Policy: s.Policy, Sites: s.Sites, GPUTypes: map[string]model.GPUType{"A100": {MemoryGB: 80, Speed: speed}}}
		roomy, overran, unlimited := record("roomy", 1, 1, time.Hour), record("overran", 2, 1, time.Hour), record("unlimited", 3, 1, time.Hour)
		roomy.Limit, overran.Limit, unlimited.Limit = 9*time.Hour, time.Minute, 0
		slow, err := sim.OnFleet([]model.Record{record("tight", 0, 1, time.Hour), roomy, overran, unlimited}, fleet)
		require.NoError(t, err)
		if note == "" {
			assert.Empty(t, slow.Notes)
		} else {
			assert.Contains(t, fmt.Sprint(slow.Notes), note)
		}
	}
}

func TestAReplayRepeatsItself(t *testing.T) {
	result := func(s *sim.Scenario, policies ...string) string {
		ladder := replayed(t, s, policies...)
		text, err := json.Marshal([]any{ladder.Policies, runRows(t, ladder)})
		require.NoError(t, err)
		return fmt.Sprintf("%x", sha256.Sum256(text))
	}
	once := result(twoSites(t))
	assert.Equal(t, once, result(twoSites(t)))

	short := func(seed uint64) string {
		s := sim.FiveSites(1, seed)
		s.Jobs = slices.DeleteFunc(s.Jobs, func(job sim.Job) bool { return job.Submitted.Day() > 1 })
		return result(s, PolicyScheduler, PolicyGreedy)
	}
	first := short(1)
	assert.Equal(t, first, short(1))
	assert.NotEqual(t, first, short(2))
}

func TestOddHistoriesEnd(t *testing.T) {
	const year = 365 * 24
	for name, c := range map[string]struct {
		records []model.Record
		warning string
	}{
		"one job":      {[]model.Record{record("a", 0, 8, time.Hour)}, "submitted at once"},
		"too large":    {[]model.Record{record("a", 0, 8, time.Hour), record("b", 1, 17, time.Hour)}, "job b can never run: no own pool"},
		"none can run": {[]model.Record{record("a", 0, 99, time.Hour), record("b", 1, 99, time.Hour)}, "job a can never run"},
		"a long gap":   {[]model.Record{record("a", -50*year, 8, time.Hour), record("b", 0, 8, time.Hour)}, ""},
		"a long job":   {[]model.Record{record("a", 0, 16, 20*year*time.Hour), record("b", 1, 16, time.Hour)}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			ladder := replayed(t, onGPUs(t, 16, c.records...))
			assert.Contains(t, fmt.Sprint(ladder.Warnings()), c.warning)
			assert.Len(t, runRows(t, ladder), len(everyLaddersPolicies)*(len(c.records)-len(ladder.Unrunnable)))
			_, err := json.Marshal(ladder)
			assert.NoError(t, err, "every figure is a number")
		})
	}
}

// dispatcherFunc is a policy of a few lines.
type dispatcherFunc func(d sim.Desk, t *sim.Ticket)

func (f dispatcherFunc) Dispatch(d sim.Desk, changed []*sim.Ticket) {
	for _, t := range changed {
		f(d, t)
	}
}

func TestAReplayGivesUpOnAStuckJob(t *testing.T) {
	for name, mistreat := range map[string]dispatcherFunc{
		"never started": func(sim.Desk, *sim.Ticket) {},
		"always paused": func(d sim.Desk, t *sim.Ticket) {
			d.Start(t, t.Allowed[0], 1)
			d.Pause(t)
		},
	} {
		t.Run(name, func(t *testing.T) {
			stuck := record("stuck", 0, 8, time.Hour)
			stuck.Checkpoint, stuck.Deadline = true, after(2)
			r := &replay{scenario: onGPUs(t, 16, stuck, record("fine", 1, 8, time.Hour)), progress: func(float64) {}}
			var err error
			r.cluster, err = sim.New(r.scenario, sim.Options{Dispatcher: dispatcherFunc(func(d sim.Desk, t *sim.Ticket) {
				if t.Checkpoint {
					mistreat(d, t)
				} else {
					d.Start(t, t.Allowed[0], 1)
				}
			})})
			require.NoError(t, err)
			require.NoError(t, r.drive(t.Context(), func(now time.Time) (time.Time, error) { return now.Add(baselineStep), nil }))

			ladder := newLadder(r.scenario)
			ladder.add("bad", r)
			assert.Equal(t, []string{"stuck"}, ladder.Policies[0].Stuck)
			assert.Contains(t, ladder.Warnings()[0], "bad left 1 of the jobs stuck, such as stuck")
			assert.Zero(t, ladder.Policies[0].OnTime)
			assert.Greater(t, ladder.Policies[0].Terms.Deadlines, 2000+24*50.0, "it is late until the replay gives up")
			for _, row := range runRows(t, ladder) {
				assert.NotEmpty(t, row[7], "every run has an outcome")
			}
		})
	}
}

func TestAReplayCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Replay(ctx, twoSites(t), ReplayOptions{Planner: planner.DefaultConfig(), Progress: func(string, float64) { cancel() }})
	assert.ErrorIs(t, err, context.Canceled)
}

// everyLaddersPolicies are those that need neither budgets nor deadlines.
var everyLaddersPolicies = []string{PolicyScheduler, PolicySorted, PolicyGreedy, PolicyDayahead}

// The job is sent south, and paused there while its home comes free. No real cluster moves a checkpoint.
func TestDayaheadResumesAMovedJobWhereItWasPaused(t *testing.T) {
	s := twoSites(t)
	at := func(site string, r model.Record) sim.Job {
		r.Site, r.Class = site, "batch"
		return sim.Job{Record: r, AnySite: r.Checkpoint}
	}
	s.Jobs = []sim.Job{
		at("north", record("holder", 0, 32, 2*time.Hour)), at("north", pausable(record("moved", 0.1, 16, 20*time.Hour))),
		at("south", due(record("urgent", 1, 16, 6*time.Hour), 8)),
	}
	var runs []string
	for _, row := range runRows(t, replayed(t, s, PolicyDayahead)) {
		runs = append(runs, strings.Join([]string{row[1], row[2], row[7]}, " "))
	}
	assert.Equal(t, []string{"holder north done", "moved south paused", "urgent south done", "moved south done"}, runs)
}
