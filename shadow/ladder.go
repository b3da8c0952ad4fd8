package shadow

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/sim"
)

// Ladder is the result of a replay: a [Rung] for each policy, from the scheduler alone up to the planner. All its
// figures are simulated.
type Ladder struct {
	// Simulated is always true, so that nobody takes the JSON for measurements of a real cluster.
	Simulated bool `json:"simulated"`
	// Scenario is the scenario's name. Fictional is false if its jobs are a real history.
	Scenario  string `json:"scenario"`
	Fictional bool   `json:"fictional"`
	Seed      uint64 `json:"seed"`
	// GPUs counts the fleet's own GPUs.
	GPUs int `json:"gpus"`
	// The figures begin at From, the end of any warm-up, and end at Until, the last submission.
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	// Unrunnable are the jobs that fit nowhere. Every policy misses their deadlines and leaves their work undone.
	Unrunnable []Unrunnable `json:"unrunnable"`
	// Notes say what was assumed in making the scenario.
	Notes []string `json:"notes"`
	// Calibration is nil unless the simulated scheduler's settings were fitted to a history's real starts.
	Calibration *Calibration `json:"calibration,omitzero"`
	Policies    []Rung       `json:"policies"`
}

// Unrunnable is a job that can never run.
type Unrunnable struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// Rung is how one policy did.
type Rung struct {
	Name string `json:"name"`
	Figures
	Planning
	// Fairness is nil unless the scenario has budgets.
	*Fairness
	// Stuck names the jobs that could have run, and had not ended when the replay gave up on them.
	Stuck []string `json:"stuck"`
	// Days splits the figures into stretches of 24 hours, beginning at the ladder's From. The last may be shorter.
	Days []DayFigures `json:"days"`
	// Weeks does so for 7 days. The last has from half a week to one and a half.
	Weeks []DayFigures  `json:"weeks"`
	Teams []TeamFigures `json:"teams"`
	// Delays is nil for the scheduler alone, and in a replay without it.
	Delays *Delays `json:"delays,omitzero"`
	// Sorted has the orders that the policy sorted has tried.
	Sorted []SortedBy `json:"sorted,omitzero"`

	log *sim.Log
}

// Planning counts what the planner did in a replay. It is zero for the other policies.
type Planning struct {
	Cycles int `json:"cycles"`
	// PlanChanges counts how often a waiting job's planned pool changed, or its planned start moved by more than the churn
	// tolerance.
	PlanChanges int `json:"plan_changes"`
	// Writes counts the changes made to the scheduler in the whole replay.
	Writes int `json:"writes"`
}

// DayFigures are the figures of one day, or of one week. The cost of work undone falls on the last.
type DayFigures struct {
	From time.Time `json:"from"`
	Figures
}

// TeamFigures are the figures of one team's jobs. Its Busy is its share of the whole fleet.
type TeamFigures struct {
	Team string `json:"team"`
	Figures
}

func newLadder(s *sim.Scenario) *Ladder {
	covered := measuredPeriod(s)
	return &Ladder{
		Simulated: true, Scenario: s.Name, Fictional: s.Fictional, Seed: s.Seed, Notes: s.Notes,
		From: covered.from, Until: covered.until,
	}
}

// add appends the figures of a policy's finished replay.
func (l *Ladder) add(name string, r *replay) {
	log := r.cluster.Log()
	l.GPUs = log.OwnGPUs
	l.Unrunnable = []Unrunnable{}
	stuck := []string{}
	jobsOfTeam := map[string][]int{}
	for i, fate := range log.Jobs {
		jobsOfTeam[fate.Team] = append(jobsOfTeam[fate.Team], i)
		if fate.Objection != "" { // It says why the job can never run.
			l.Unrunnable = append(l.Unrunnable, Unrunnable{fate.ID, fate.Objection})
		} else if fate.Stuck {
			stuck = append(stuck, fate.ID)
		}
	}
	eval := newEvaluator(r.scenario, log)
	allJobs := eval.allJobs()
	whole := measuredPeriod(r.scenario)
	// The last argument of figures says whether GPUs reserved for inference count as busy. For one team they do not.
	rung := Rung{Name: name, Figures: eval.figures(whole, allJobs, true), Planning: r.planning, Stuck: stuck, log: log}
	rung.Writes = log.Writes
	rung.Fairness = eval.fairness(whole, r.free, time.Duration(r.config.Sharing.LongestMinRuntime))
	for _, day := range whole.days() {
		rung.Days = append(rung.Days, DayFigures{day.from, eval.figures(day, allJobs, true)})
	}
	for _, week := range whole.weeks() {
		rung.Weeks = append(rung.Weeks, DayFigures{week.from, eval.figures(week, allJobs, true)})
	}
	rung.Sorted = r.sorted
	if len(l.Policies) > 0 && l.Policies[0].Name == PolicyScheduler {
		rung.Delays = eval.delaysAgainst(newEvaluator(r.scenario, l.Policies[0].log))
	}
	for _, team := range slices.Sorted(maps.Keys(jobsOfTeam)) {
		rung.Teams = append(rung.Teams, TeamFigures{team, eval.figures(whole, jobsOfTeam[team], false)})
	}
	l.Policies = append(l.Policies, rung)
}

// Warnings returns what a reader must know before trusting the figures.
func (l *Ladder) Warnings() []string {
	var warnings []string
	for _, job := range l.Unrunnable[:min(maxNamedJobs, len(l.Unrunnable))] {
		warnings = append(warnings, fmt.Sprintf("job %s can never run: %s", job.ID, job.Reason))
	}
	if len(l.Unrunnable) > maxNamedJobs {
		warnings = append(warnings, fmt.Sprintf("%d jobs in all can never run; --json names them", len(l.Unrunnable)))
	}
	for i := range l.Policies {
		if rung := &l.Policies[i]; len(rung.Stuck) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s left %d of the jobs stuck, such as %s; they count as waiting until the replay gave up, on %s",
				rung.Name, len(rung.Stuck), rung.Stuck[0], rung.log.Stopped.Format(time.DateOnly)))
		}
	}
	if !l.Until.After(l.From) {
		warnings = append(warnings, "all jobs were submitted at once, so the figures cover no time; --runs still shows what happened")
	}
	if l.Calibration != nil {
		warnings = append(warnings, l.Calibration.Warnings...)
	}
	return warnings
}

// WriteRuns writes a row of CSV for each stretch that a job held GPUs, under each policy.
func (l *Ladder) WriteRuns(w io.Writer) error {
	out := csv.NewWriter(w)
	// A failed write is kept, and Error returns it.
	_ = out.Write([]string{"policy", "job", "pool", "nodes", "gpus_per_node", "start", "end", "outcome"})
	for i := range l.Policies {
		rung := &l.Policies[i]
		for _, run := range rung.log.Runs {
			_ = out.Write([]string{
				rung.Name, rung.log.Jobs[run.Job].ID, run.Pool.Name, strings.Join(run.Nodes, " "), strconv.Itoa(run.GPUsPerNode),
				run.Start.Format(time.RFC3339), run.End.Format(time.RFC3339), string(run.Outcome),
			})
		}
	}
	out.Flush()
	return out.Error()
}
