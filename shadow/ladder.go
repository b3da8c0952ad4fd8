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

// Ladder is the result of a replay. All its figures are simulated.
type Ladder struct {
	// Simulated is always true. It is there for whoever reads the JSON.
	Simulated bool   `json:"simulated"`
	Scenario  string `json:"scenario"`
	Fictional bool   `json:"fictional"`
	Seed      uint64 `json:"seed"`
	GPUs      int    `json:"gpus"`
	// The figures cover the time From the end of any warm-up Until the last submission.
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	// Unrunnable are the jobs that fit nowhere. Every policy misses their deadlines and leaves their work undone.
	Unrunnable []Unrunnable `json:"unrunnable"`
	// Notes say what was assumed in making the scenario.
	Notes []string `json:"notes"`
	// Calibration is nil unless the scheduler was fitted to real starts.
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
	// Days are the 24 hours from the ladder's From, and so on; the last may be shorter.
	Days  []DayFigures  `json:"days"`
	Teams []TeamFigures `json:"teams"`

	log *sim.Log
}

// Planning counts the planner's own doings. It is zero for a baseline.
type Planning struct {
	Cycles int `json:"cycles"`
	// PlanChanges counts how often a waiting job's planned pool or start moved by more than the tolerance.
	PlanChanges int `json:"plan_changes"`
	// Writes counts the changes made to the scheduler in the whole replay.
	Writes int `json:"writes"`
}

// DayFigures are the figures of one day. The work left undone is charged to the last.
type DayFigures struct {
	From time.Time `json:"from"`
	Figures
}

// TeamFigures are the figures of one team's jobs. Its Busy is its share of the whole fleet.
type TeamFigures struct {
	Team string `json:"team"`
	Figures
}

// coveredBy returns the time that a scenario's figures cover.
func coveredBy(s *sim.Scenario) period {
	first, last := s.Span()
	return period{first.Add(min(s.WarmUp, last.Sub(first))), last, true}
}

func newLadder(s *sim.Scenario) *Ladder {
	covered := coveredBy(s)
	return &Ladder{
		Simulated: true, Scenario: s.Name, Fictional: s.Fictional, Seed: s.Seed, Notes: s.Notes,
		From: covered.from, Until: covered.until,
	}
}

func (l *Ladder) add(name string, r *replay) {
	log := r.cluster.Log()
	stuck := []string{}
	all, teams := make([]int, len(log.Jobs)), map[string][]int{}
	l.GPUs, l.Unrunnable = log.OwnGPUs, []Unrunnable{}
	for i, fate := range log.Jobs {
		all[i], teams[fate.Team] = i, append(teams[fate.Team], i)
		if fate.Objection != "" {
			l.Unrunnable = append(l.Unrunnable, Unrunnable{fate.ID, fate.Objection})
		} else if fate.Stuck {
			stuck = append(stuck, fate.ID)
		}
	}
	books, whole := newLedger(r.scenario, log), coveredBy(r.scenario)
	rung := Rung{Name: name, Figures: books.figures(whole, all, true), Planning: r.planning, Stuck: stuck, log: log}
	rung.Writes, rung.Fairness = log.Writes, books.fairness(whole, r.free, time.Duration(r.config.Sharing.LongestMinRuntime))
	for day := (period{until: whole.from}); !day.closed; {
		if day = (period{from: day.until, until: day.until.Add(24 * time.Hour)}); !day.until.Before(whole.until) {
			day.until, day.closed = whole.until, true
		}
		rung.Days = append(rung.Days, DayFigures{day.from, books.figures(day, all, true)})
	}
	for _, team := range slices.Sorted(maps.Keys(teams)) {
		rung.Teams = append(rung.Teams, TeamFigures{team, books.figures(whole, teams[team], false)})
	}
	l.Policies = append(l.Policies, rung)
}

// Warnings returns what a reader must know before trusting the figures.
func (l *Ladder) Warnings() []string {
	const named = 10
	var warnings []string
	for _, job := range l.Unrunnable[:min(named, len(l.Unrunnable))] {
		warnings = append(warnings, fmt.Sprintf("job %s can never run: %s", job.ID, job.Reason))
	}
	if len(l.Unrunnable) > named {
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
