package shadow

import (
	"slices"
	"time"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// Fairness says how a policy shared a fleet that has budgets. docs/sharing.md defines each figure.
type Fairness struct {
	// OwedDelivered is the share of the teams' owed GPU-hours that they got. Hours beyond what a team is owed do not
	// count.
	OwedDelivered float64 `json:"owed_delivered"`
	// Occupancy is the share of GPUs that jobs held, and Useful the share that did work other than checkpoints and
	// restarts. Both cover the time in which jobs ask for more GPUs than are up. The rest of the time is LullHours, in
	// which Fragmentation is the share of GPUs that are free on partly used nodes.
	Occupancy     float64 `json:"occupancy"`
	Useful        float64 `json:"useful"`
	Fragmentation float64 `json:"fragmentation"`
	LullHours     float64 `json:"lull_h"`

	// DebugWaitP90Seconds is of jobs with a limit of at most 15 minutes. LargestWaitHours is the longest single wait of a
	// job that needs at least half of the fleet.
	DebugWaitP90Seconds float64 `json:"debug_wait_p90_s"`
	LargestWaitHours    float64 `json:"largest_wait_h"`
	// GamingGain compares two teams with the same share and jobs, of which one tries to get more than its share. It is
	// how many more hours that team got than its honest twin: 0.1 is 10% more.
	GamingGain float64 `json:"gaming_gain"`
	// PausedInsideMinRuntime counts the charged runs that were paused before their minimum runtime was over, and
	// FreePausedEarly the free runs that were.
	PausedInsideMinRuntime int `json:"paused_inside_min_runtime"`
	FreePausedEarly        int `json:"free_paused_early"`
	// Withdrawn counts the jobs whose owners gave up waiting.
	Withdrawn int `json:"withdrawn"`

	// Shares has the teams that run jobs.
	Shares []OwedShare `json:"shares"`
}

// OwedShare is one team's share of the fleet, from 0 to 1, and its GPU-hours. It is owed the smaller of its demand and
// its share of all the hours delivered.
type OwedShare struct {
	Team      string  `json:"team"`
	Share     float64 `json:"share"`
	Demand    float64 `json:"demand_hours"`
	Owed      float64 `json:"owed_hours"`
	Delivered float64 `json:"delivered_hours"`
}

// freeRuns is true for a run that every snapshot during its minimum runtime showed as free, that is, not charged to its
// team's budget. Such a run may be paused early.
type freeRuns map[runKey]bool

// runKey tells a job's runs apart by their start, in Unix seconds.
type runKey struct {
	job   string
	start int64
}

// note records whether the snapshot's running jobs are free.
func (f freeRuns) note(s *model.Snapshot) {
	for i := range s.Jobs {
		job := &s.Jobs[i]
		if job.Running == nil || job.Charge == "" || !job.Running.Since.Add(time.Duration(job.MinRuntime)).After(s.Now) {
			continue
		}
		key := runKey{job.ID, job.Running.Since.Unix()}
		free, known := f[key]
		// One snapshot in which the run is charged makes it charged for good.
		f[key] = job.Charge == model.Free && (free || !known)
	}
}

// fairness returns the figures of a period, or nil for a scenario without budgets. It caps each job's minimum runtime
// at longestMinRuntime, as the planner does. In a job's [sim.Fate], Gang is the number of GPUs that it holds, and
// Objection is set if it can never run.
func (e *evaluator) fairness(p period, free freeRuns, longestMinRuntime time.Duration) *Fairness {
	if e.scenario.Shares == nil {
		return nil
	}
	f := new(Fairness)
	e.addShares(f, p)
	e.addOccupancy(f, p)
	var debugWaits []float64
	for job := range e.log.Jobs {
		fate := &e.log.Jobs[job]
		for _, run := range e.runs[job] {
			switch {
			// A run counts only if it was told to pause (Signalled) before its minimum runtime was over.
			case run.Outcome != sim.Paused || !run.Signalled().Before(run.Start.Add(min(fate.MinRuntime, longestMinRuntime))):
			case free[runKey{fate.ID, run.Start.Unix()}]:
				f.FreePausedEarly++
			default:
				f.PausedInsideMinRuntime++
			}
		}
		if !p.contains(submittedSecond(fate)) || fate.Objection != "" {
			continue
		}
		if fate.Limit > 0 && fate.Limit <= debugJobLimit {
			debugWaits = append(debugWaits, e.waited(job).Seconds())
		}
		if 2*fate.Gang >= e.log.OwnGPUs {
			f.LargestWaitHours = max(f.LargestWaitHours, slices.Max(append(e.waits(job), 0)).Hours())
		}
		if !fate.Withdrawn.IsZero() {
			f.Withdrawn++
		}
	}
	f.DebugWaitP90Seconds = summarizeWaits("", debugWaits).P90Seconds
	return f
}

// addShares fills in Shares, OwedDelivered and GamingGain. A team's demand is what its jobs would have used in the
// period if each had started at once. The shares are worked out here, and not by the planner's code, which they judge.
func (e *evaluator) addShares(f *Fairness, p period) {
	demand := map[string]float64{}
	delivered := map[string]float64{}
	allDelivered := 0.0
	for job := range e.log.Jobs {
		fate := &e.log.Jobs[job]
		demand[fate.Team] += float64(fate.Gang) * p.overlap(submittedSecond(fate), submittedSecond(fate).Add(fate.Runtime)).hours()
		for _, run := range e.runs[job] {
			if run.Pool.Rent == nil {
				held := float64(fate.Gang) * p.overlap(run.Start, run.End).hours()
				delivered[fate.Team] += held
				allDelivered += held
			}
		}
	}
	weightOfChildren := map[string]float64{}
	for _, s := range e.scenario.Shares {
		weightOfChildren[s.Parent] += s.Weight
	}
	shares := map[string]float64{"": 1} // The root of the tree has no name. Parents come before their children.
	var owed, owedAndDelivered float64
	for _, s := range e.scenario.Shares {
		shares[s.Name] = shares[s.Parent] * s.Weight / weightOfChildren[s.Parent]
		if weightOfChildren[s.Name] > 0 {
			continue // Only the leaves run jobs.
		}
		team := OwedShare{
			Team: s.Name, Share: shares[s.Name], Demand: demand[s.Name],
			Owed: min(demand[s.Name], shares[s.Name]*allDelivered), Delivered: delivered[s.Name],
		}
		f.Shares = append(f.Shares, team)
		owed += team.Owed
		owedAndDelivered += min(team.Owed, team.Delivered)
	}
	f.OwedDelivered = 1
	if owed > 0 {
		f.OwedDelivered = owedAndDelivered / owed
	}
	if twin := delivered[e.scenario.Gaming.Twin]; twin > 0 {
		f.GamingGain = delivered[e.scenario.Gaming.Team]/twin - 1
	}
}
