package shadow

import (
	"cmp"
	"slices"
	"time"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// Fairness says how a policy shared a fleet that has budgets. docs/sharing.md defines each figure.
type Fairness struct {
	OwedDelivered float64 `json:"owed_delivered"`
	// Occupancy and Useful cover the time in which jobs ask for more GPUs than are up, and Fragmentation the rest.
	Occupancy     float64 `json:"occupancy"`
	Useful        float64 `json:"useful"`
	Fragmentation float64 `json:"fragmentation"`
	LullHours     float64 `json:"lull_h"`

	DebugWaitP90Seconds float64 `json:"debug_wait_p90_s"`
	LargestWaitHours    float64 `json:"largest_wait_h"`
	// GamingGain is the share of hours that the gaming team got more than its honest twin.
	GamingGain float64 `json:"gaming_gain"`
	// PausedInsideMinRuntime counts such pauses of runs that were within budget, and FreePausedEarly of the others.
	PausedInsideMinRuntime int `json:"paused_inside_min_runtime"`
	FreePausedEarly        int `json:"free_paused_early"`
	Withdrawn              int `json:"withdrawn"`

	// Shares has the teams that run jobs.
	Shares []OwedShare `json:"shares"`
}

// OwedShare is one team's GPU-hours.
type OwedShare struct {
	Team      string  `json:"team"`
	Share     float64 `json:"share"`
	Demand    float64 `json:"demand_hours"`
	Owed      float64 `json:"owed_hours"`
	Delivered float64 `json:"delivered_hours"`
}

// debugLimit is the longest time limit of a debug job.
const debugLimit = 15 * time.Minute

// freeRuns has the runs that a policy's budgets showed as free, and never as charged, inside their minimum runtime.
type freeRuns map[runKey]bool

type runKey struct {
	job   string
	start int64
}

// note takes in the running jobs of a snapshot.
func (f freeRuns) note(s *model.Snapshot) {
	for i := range s.Jobs {
		job := &s.Jobs[i]
		if job.Running == nil || job.Charge == "" || !job.Running.Since.Add(time.Duration(job.MinRuntime)).After(s.Now) {
			continue
		}
		key := runKey{job.ID, job.Running.Since.Unix()}
		free, known := f[key]
		f[key] = job.Charge == model.Free && (free || !known)
	}
}

// fairness is nil for a scenario without budgets. A minimum runtime counts up to the longest.
func (l *ledger) fairness(p period, free freeRuns, longest time.Duration) *Fairness {
	if l.scenario.Shares == nil {
		return nil
	}
	f := new(Fairness)
	l.addShares(f, p)
	l.addLoad(f, p)
	var debugWaits []float64
	for job := range l.log.Jobs {
		fate := &l.log.Jobs[job]
		for _, run := range l.runs[job] {
			switch {
			case run.Outcome != sim.Paused || !run.Signalled().Before(run.Start.Add(min(fate.MinRuntime, longest))):
			case free[runKey{fate.ID, run.Start.Unix()}]:
				f.FreePausedEarly++
			default:
				f.PausedInsideMinRuntime++
			}
		}
		if !p.has(submission(fate)) || fate.Objection != "" {
			continue
		}
		if fate.Limit > 0 && fate.Limit <= debugLimit {
			debugWaits = append(debugWaits, l.waited(job).Seconds())
		}
		if 2*fate.Gang >= l.log.OwnGPUs {
			f.LargestWaitHours = max(f.LargestWaitHours, slices.Max(append(l.waits(job), 0)).Hours())
		}
		if !fate.Withdrawn.IsZero() {
			f.Withdrawn++
		}
	}
	f.DebugWaitP90Seconds = summarizeWaits("", debugWaits).P90Seconds
	return f
}

// addShares takes as a team's demand what its jobs would have used in the period, had each started at once.
// It works out the shares by itself, since it judges the code that keeps the budgets.
func (l *ledger) addShares(f *Fairness, p period) {
	demand, delivered, all := map[string]float64{}, map[string]float64{}, 0.0
	for job := range l.log.Jobs {
		fate := &l.log.Jobs[job]
		demand[fate.Team] += float64(fate.Gang) * p.cut(submission(fate), submission(fate).Add(fate.Runtime)).hours()
		for _, run := range l.runs[job] {
			if held := float64(fate.Gang) * p.cut(run.Start, run.End).hours(); run.Pool.Rent == nil {
				delivered[fate.Team], all = delivered[fate.Team]+held, all+held
			}
		}
	}
	siblings, shares := map[string]float64{}, map[string]float64{"": 1}
	for _, s := range l.scenario.Shares {
		siblings[s.Parent] += s.Weight
	}
	owed, met := 0.0, 0.0
	for _, s := range l.scenario.Shares {
		if shares[s.Name] = shares[s.Parent] * s.Weight / siblings[s.Parent]; siblings[s.Name] > 0 {
			continue
		}
		team := OwedShare{s.Name, shares[s.Name], demand[s.Name], min(demand[s.Name], shares[s.Name]*all), delivered[s.Name]}
		f.Shares, owed, met = append(f.Shares, team), owed+team.Owed, met+min(team.Owed, team.Delivered)
	}
	if f.OwedDelivered = 1; owed > 0 {
		f.OwedDelivered = met / owed
	}
	if twin := delivered[l.scenario.Gaming.Twin]; twin > 0 {
		f.GamingGain = delivered[l.scenario.Gaming.Team]/twin - 1
	}
}

// change is what happens to the fleet's counts at one moment. All are GPUs.
type change struct {
	at                 time.Time
	asked, up, working int
	nodes              []string
	heldOnEach         int
}

func (l *ledger) changes() []change {
	var all []change
	for job := range l.log.Jobs {
		fate := &l.log.Jobs[job]
		if fate.Objection != "" {
			continue
		}
		end := cmp.Or(fate.Withdrawn, l.log.Stopped)
		for _, run := range l.runs[job] {
			if run.Outcome == sim.Done {
				end = run.End
			}
			if run.Pool.Rent != nil {
				continue
			}
			all = append(all, change{at: run.Start, nodes: run.Nodes, heldOnEach: run.GPUsPerNode}, change{at: run.End, nodes: run.Nodes, heldOnEach: -run.GPUsPerNode})
			if from, until := run.Working(); from.Before(until) {
				all = append(all, change{at: from, working: fate.Gang}, change{at: until, working: -fate.Gang})
			}
		}
		all = append(all, change{at: submission(fate), asked: fate.Gang}, change{at: end, asked: -fate.Gang})
	}
	for _, o := range l.log.Outages {
		all = append(all, change{at: o.From, up: -o.GPUs}, change{at: cmp.Or(o.Until, l.log.Stopped), up: o.GPUs})
	}
	slices.SortStableFunc(all, func(a, b change) int { return a.at.Compare(b.at) })
	return all
}

// addLoad goes through the period moment by moment.
func (l *ledger) addLoad(f *Fairness, p period) {
	asked, up, held, working, fragmented, onNode := 0, l.log.OwnGPUs, 0, 0, 0, map[string]int{}
	gap := func(node string) int {
		if onNode[node] <= 0 {
			return 0
		}
		return l.log.NodeGPUs[node] - onNode[node]
	}
	var busyHours, lullHours float64
	last := p.from
	for _, c := range append(l.changes(), change{at: p.until}) {
		if hours := p.cut(last, c.at).hours(); asked > up {
			busyHours, f.Occupancy, f.Useful = busyHours+hours*float64(up), f.Occupancy+hours*float64(held), f.Useful+hours*float64(working)
		} else {
			lullHours, f.LullHours, f.Fragmentation = lullHours+hours*float64(up), f.LullHours+hours, f.Fragmentation+hours*float64(fragmented)
		}
		last, asked, up, working = c.at, asked+c.asked, up+c.up, working+c.working
		for _, node := range c.nodes {
			fragmented -= gap(node)
			onNode[node], held = onNode[node]+c.heldOnEach, held+c.heldOnEach
			fragmented += gap(node)
		}
	}
	if busyHours > 0 {
		f.Occupancy, f.Useful = f.Occupancy/busyHours, f.Useful/busyHours
	}
	if lullHours > 0 {
		f.Fragmentation /= lullHours
	}
}
