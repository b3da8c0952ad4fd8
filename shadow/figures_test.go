package shadow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// audit computes a policy's figures from its CSV, by the definitions and with none of the ledger's code.
// Only outages and copies, which the CSV lacks, come from the log. Times are in hours since the epoch.
type audit struct {
	s           *sim.Scenario
	log         *sim.Log
	pools       map[string]model.Pool
	runs        map[string][]auditedRun
	from, until float64
}

type auditedRun struct {
	pool             model.Pool
	nodes            []string
	perNode          int
	gpus, start, end float64
	outcome          string
}

func sinceEpoch(t time.Time) float64 { return t.Sub(epoch).Hours() }

func newAudit(t *testing.T, s *sim.Scenario, rung *Rung, rows [][]string) *audit {
	t.Helper()
	a := &audit{s: s, log: rung.log, pools: map[string]model.Pool{}, runs: map[string][]auditedRun{}}
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			a.pools[pool.Name] = pool
		}
	}
	bySubmission := func(a, b sim.Job) int { return a.Submitted.Compare(b.Submitted) }
	a.from = sinceEpoch(slices.MinFunc(s.Jobs, bySubmission).Submitted.Add(s.WarmUp))
	a.until = sinceEpoch(slices.MaxFunc(s.Jobs, bySubmission).Submitted)
	at := func(text string) float64 {
		when, err := time.Parse(time.RFC3339, text)
		require.NoError(t, err)
		return sinceEpoch(when)
	}
	for _, row := range rows {
		if row[0] == rung.Name {
			perNode, err := strconv.Atoi(row[4])
			require.NoError(t, err)
			nodes := strings.Fields(row[3])
			a.runs[row[1]] = append(a.runs[row[1]],
				auditedRun{a.pools[row[2]], nodes, perNode, float64(perNode * len(nodes)), at(row[5]), at(row[6]), row[7]})
		}
	}
	return a
}

func (a *audit) inside(from, until float64) float64 {
	return max(0, min(until, a.until)-max(from, a.from))
}

func (a *audit) covers(at float64) bool { return a.from <= at && at <= a.until }

// workDone returns the hours of work that a job had done at a time.
func (a *audit) workDone(job *sim.Job, at float64) (done float64) {
	pause := a.s.Policy.Pause
	for _, r := range a.runs[job.ID] {
		begin, stop := r.start, r.end
		if r.pool.Rent != nil {
			begin += r.pool.Rent.LeadTime.Hours()
		}
		if done > 1e-6 {
			begin += pause.Restart.Hours()
		}
		if r.outcome == "paused" {
			stop -= pause.Checkpoint.Hours()
		}
		worked := max(0, min(stop, at)-begin)
		if r.outcome == "lost" && r.end <= at {
			if worked = float64(int(2*worked+1e-9)) / 2; !job.Checkpoint {
				worked = 0
			}
		}
		done += worked * a.s.GPUTypes[r.pool.GPUType].Speed
	}
	return done
}

func (a *audit) figures() (f Figures) {
	var held, rent float64
	for i := range a.s.Jobs {
		job := &a.s.Jobs[i]
		runs, class := a.runs[job.ID], a.s.Policy.Classes[job.Class]
		gpus, end := runs[0].gpus, runs[len(runs)-1].end
		for _, r := range runs {
			if r.pool.Rent == nil {
				held += gpus * a.inside(r.start, r.end)
			} else {
				rent += r.pool.Rent.PerGPUHour * gpus * a.inside(r.start, r.end)
				f.Cost += r.pool.Rent.PerGPUHour * gpus * max(0, r.end-max(r.start, a.from))
			}
			if r.outcome == "paused" && a.covers(r.end) {
				f.Pauses++
				f.Cost += a.s.Policy.Pause.CostPerGPU * gpus
			}
		}
		if job.Class == "experiment" && a.covers(end) {
			f.ExperimentsDone++
		}
		f.Cost += class.Waiting * gpus * a.inside(sinceEpoch(job.Submitted), end)
		f.Cost += class.Value * gpus * max(0, job.Runtime.Hours()-a.workDone(job, a.until))
		if job.Deadline.IsZero() || !a.covers(sinceEpoch(job.Submitted)) {
			continue
		}
		if f.Deadlines++; end > sinceEpoch(job.Deadline) {
			f.Cost += class.Late + class.LatePerHour*(end-sinceEpoch(job.Deadline))
		} else {
			f.OnTime++
		}
	}
	for _, c := range a.log.Copies {
		if a.covers(sinceEpoch(c.At)) {
			f.Cost += c.Cost
		}
	}
	up, inference := a.fleetHours()
	f.OnTime, f.Busy, f.RentPerDay = f.OnTime/float64(f.Deadlines), (held+inference)/up, 24*rent/(a.until-a.from)
	return f
}

// fleetHours takes every node to have 8 GPUs.
func (a *audit) fleetHours() (up, inference float64) {
	down := func(node string, from, until float64) (hours float64) {
		for _, o := range a.log.Outages {
			if o.Node == node {
				hours += a.inside(max(from, sinceEpoch(o.From)), min(until, sinceEpoch(cmp.Or(o.Until, after(1e5)))))
			}
		}
		return hours
	}
	for _, pool := range a.pools {
		for _, rack := range pool.Racks {
			for _, node := range rack.Nodes {
				if pool.Rent == nil {
					up += 8 * (a.until - a.from - down(node, a.from, a.until))
				}
			}
		}
	}
	for _, b := range a.s.Inference {
		for _, node := range b.Nodes {
			from, until := sinceEpoch(b.From), sinceEpoch(b.Until)
			inference += 8 * (a.inside(from, until) - down(node, from, until))
		}
	}
	return up, inference
}

// checkJobs holds each job to one run at a time, and to all of its work.
func (a *audit) checkJobs(t *testing.T) {
	t.Helper()
	for i := range a.s.Jobs {
		job := &a.s.Jobs[i]
		runs, free := a.runs[job.ID], sinceEpoch(job.Submitted)
		require.NotEmpty(t, runs, job.ID)
		for k, r := range runs {
			require.GreaterOrEqual(t, r.start, free, job.ID)
			require.EqualValues(t, job.GPUs, r.gpus, job.ID)
			require.Equal(t, k == len(runs)-1, r.outcome == "done", job.ID)
			require.True(t, r.outcome != "paused" || job.Checkpoint, job.ID)
			require.True(t, r.pool.Rent == nil || job.Rent, job.ID)
			free = r.end
		}
		require.InDelta(t, job.Runtime.Hours(), a.workDone(job, free), 0.01, job.ID)
	}
}

// checkNodes holds each node to its 8 GPUs. Inference takes them all.
func (a *audit) checkNodes(t *testing.T) {
	t.Helper()
	type change struct {
		at   float64
		gpus int
	}
	changes := map[string][]change{}
	hold := func(nodes []string, gpus int, from, until float64) {
		for _, node := range nodes {
			changes[node] = append(changes[node], change{from, gpus}, change{until, -gpus})
		}
	}
	for _, runs := range a.runs {
		for _, r := range runs {
			hold(r.nodes, r.perNode, r.start, r.end)
		}
	}
	for _, b := range a.s.Inference {
		// A job may outlive its limit by a minute, as in Slurm.
		hold(b.Nodes, 8, sinceEpoch(b.From.Add(time.Minute)), sinceEpoch(b.Until))
	}
	for node, list := range changes {
		slices.SortFunc(list, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), a.gpus-b.gpus) })
		used := 0
		for _, c := range list {
			if used += c.gpus; used > 8 {
				require.Failf(t, "a node is overfull", "%s has %d GPUs in use at %s", node, used, after(c.at))
			}
		}
	}
}

func TestFiguresFollowFromTheRuns(t *testing.T) {
	for s, policies := range map[*sim.Scenario][]string{twoSites(t): everyLaddersPolicies, sim.FiveSites(2, 1): {PolicyScheduler, PolicyGreedy}} {
		ladder := replayed(t, s, policies...)
		rows := runRows(t, ladder)
		assert.Positive(t, ladder.Policies[0].RentPerDay)
		assert.Positive(t, ladder.Policies[0].Missed)
		assert.Positive(t, ladder.Policies[len(ladder.Policies)-1].Pauses)
		for i := range ladder.Policies {
			got := &ladder.Policies[i]
			t.Run(s.Name+"/"+got.Name, func(t *testing.T) {
				a := newAudit(t, s, got, rows)
				a.checkJobs(t)
				a.checkNodes(t)
				want := a.figures()
				assert.InDelta(t, want.OnTime, got.OnTime, 1e-9)
				assert.InDelta(t, want.Busy, got.Busy, 1e-9)
				assert.InDelta(t, want.RentPerDay, got.RentPerDay, 1e-6)
				assert.InEpsilon(t, want.Cost, got.Cost, 1e-7)
				assert.Equal(t, want.Pauses, got.Pauses)
				assert.Equal(t, want.ExperimentsDone, got.ExperimentsDone)

				var days, teams float64
				for _, day := range got.Days {
					days += day.Cost
				}
				for _, team := range got.Teams {
					teams += team.Cost
				}
				assert.InEpsilon(t, got.Cost, days, 1e-9)
				assert.InEpsilon(t, got.Cost, teams, 1e-9)
			})
		}
	}
}

func TestFiguresOfThreeJobsByHand(t *testing.T) {
	late := record("b", 1, 8, 2*time.Hour)
	late.Deadline = after(3)
	// a runs from 0 to 2, b from 2 to 4, and c, which ends the covered time, from 5 to 8.
	f := replayed(t, onGPUs(t, 8, record("a", 0, 4, 2*time.Hour), late, record("c", 5, 1, 3*time.Hour)), PolicyScheduler).Policies[0]
	assert.Zero(t, f.OnTime)
	assert.InDelta(t, (4*2+8*2)/40.0, f.Busy, 1e-9)
	assert.InDelta(t, (2000+50*1)+0.1*(4*2+8*3)+1*3, f.Cost, 1e-9)
	assert.Equal(t, []Waits{
		{Size: "1", Jobs: 1}, {Size: "2-8", Jobs: 2, MeanSeconds: 1800, P90Seconds: 3600, P95Seconds: 3600},
	}, f.WaitsBySize)
}
