package shadow

import (
	"fmt"
	"slices"
	"time"

	"dayahead/internal/outlook"
	"dayahead/model"
	"dayahead/planner"
)

// Timing is how a planned start relates to the one that the scheduler expects.
type Timing string

// The timings. Two starts count as the same if they differ by at most a slot or the policy's churn tolerance, or if both
// lie past the horizon.
const (
	TimingEarlier    Timing = "earlier"
	TimingLater      Timing = "later"
	TimingSame       Timing = "same"
	TimingNoEstimate Timing = "no estimate"
)

// Comparison holds one cycle's plan against what the scheduler would do alone. It shows no saving, since the plan was
// not applied.
type Comparison struct {
	Cycle int64     `json:"cycle"`
	At    time.Time `json:"at"`
	// Earlier, Later, Same and NoEstimate add up to the waiting jobs.
	Earlier    int `json:"earlier"`
	Later      int `json:"later"`
	Same       int `json:"same"`
	NoEstimate int `json:"no_estimate"`
	// Pauses, Moves and Rented count the entries of Jobs that have a Pause, are Moved and are Rented.
	Pauses int `json:"pauses"`
	Moves  int `json:"moves"`
	Rented int `json:"rented"`
	// Jobs has every waiting job, and the running jobs that the plan pauses, in the snapshot's order.
	Jobs []Difference `json:"jobs"`
}

// Difference is one job in the plan and in the scheduler.
type Difference struct {
	// ID is the job's id in the snapshot.
	ID string `json:"id"`
	// Timing is empty for a running job.
	Timing Timing `json:"timing,omitzero"`
	// Start and Pool are those of the job's next run in the plan. Start is zero for a job that the plan defers.
	Start time.Time `json:"start,omitzero"`
	Pool  string    `json:"pool,omitzero"`
	// Pause is when the plan pauses the job, or zero.
	Pause time.Time `json:"pause,omitzero"`
	// ExpectedStart and ExpectedPool are the forecast for the scheduler alone, if there is one. For a running job,
	// ExpectedPool is the pool that it runs in.
	ExpectedStart time.Time `json:"expected_start,omitzero"`
	ExpectedPool  string    `json:"expected_pool,omitzero"`
	// Moved says that the plan has the job in another pool than the scheduler expects or allows.
	Moved bool `json:"moved,omitzero"`
	// Rented says that Pool is a cloud pool.
	Rented bool `json:"rented,omitzero"`
}

// String sums up the comparison in one line, for the log.
func (c Comparison) String() string {
	return fmt.Sprintf("of %d waiting jobs the plan starts %d earlier than the scheduler, %d later, %d the same, %d without an estimate; "+
		"%d paused, %d moved, %d rented",
		c.Earlier+c.Later+c.Same+c.NoEstimate, c.Earlier, c.Later, c.Same, c.NoEstimate, c.Pauses, c.Moves, c.Rented)
}

// Compare holds a cycle's plan against the scheduler's expected starts. A cycle without a plan has no jobs.
func Compare(cycle *planner.Cycle) Comparison {
	c := Comparison{Cycle: cycle.ID, At: cycle.At, Jobs: []Difference{}}
	if cycle.Plan == nil || cycle.Snapshot == nil {
		return c
	}
	index := indexCycle(cycle)
	for i := range cycle.Snapshot.Jobs {
		job := &cycle.Snapshot.Jobs[i]
		if job.Running == nil || !index.entries[job.ID].Pause.IsZero() {
			c.add(index.difference(job))
		}
	}
	return c
}

// add lists a job and counts it.
func (c *Comparison) add(d Difference) {
	c.Jobs = append(c.Jobs, d)
	count := func(n *int, condition bool) {
		if condition {
			*n++
		}
	}
	count(&c.Earlier, d.Timing == TimingEarlier)
	count(&c.Later, d.Timing == TimingLater)
	count(&c.Same, d.Timing == TimingSame)
	count(&c.NoEstimate, d.Timing == TimingNoEstimate)
	count(&c.Pauses, !d.Pause.IsZero())
	count(&c.Moves, d.Moved)
	count(&c.Rented, d.Rented)
}

// cycleIndex looks up a cycle's jobs, nodes and pools by the names that they have in its snapshot.
type cycleIndex struct {
	// The cycle's Name turns a name within one cluster into the name in the snapshot.
	*planner.Cycle
	// entries, observed and forecasts are by job, poolOf is by node, and rented is by pool.
	entries   map[string]model.Entry
	observed  map[string]observedJob
	poolOf    map[string]string
	rented    map[string]bool
	forecasts map[string]*outlook.Job
	// homes caches the results of homePools.
	homes map[nodeSet][]string
}

// nodeSet names the nodes on which a scheduler may start a job. An empty name stands for the whole cluster.
type nodeSet struct{ cluster, name string }

// observedJob is a job as its cluster reported it, with the state that it came in.
type observedJob struct {
	*model.Observed
	state *model.State
}

func indexCycle(cycle *planner.Cycle) *cycleIndex {
	index := &cycleIndex{
		Cycle: cycle, entries: cycle.Plan.Entries(), observed: map[string]observedJob{}, forecasts: cycle.Forecasts.ByID(),
		poolOf: map[string]string{}, rented: map[string]bool{}, homes: map[nodeSet][]string{},
	}
	for s := range cycle.States {
		state := &cycle.States[s]
		for i := range state.Jobs {
			o := &state.Jobs[i]
			if name := cycle.Name(state.Cluster, o.ID.ID); o.Phase != model.PhaseEnded && index.observed[name].Observed == nil {
				index.observed[name] = observedJob{o, state}
			}
		}
	}
	for _, site := range cycle.Snapshot.Sites {
		for _, pool := range site.Pools {
			index.rented[pool.Name] = pool.Rent != nil
			for _, node := range pool.Nodes() {
				index.poolOf[node] = pool.Name
			}
		}
	}
	return index
}

// difference compares the plan for one job with the scheduler's estimate.
func (index *cycleIndex) difference(job *model.Job) Difference {
	entry := index.entries[job.ID]
	d := Difference{ID: job.ID, Start: entry.Start, Pool: entry.Pool, Pause: entry.Pause, Rented: index.rented[entry.Pool]}
	o, seen := index.observed[job.ID]
	switch {
	case job.Running != nil:
		d.ExpectedPool = job.Running.Pool
	case !seen:
		d.Timing = TimingNoEstimate
	default:
		d.ExpectedStart, d.ExpectedPool = index.alone(job.ID, o)
		d.Timing = index.timing(entry.Start, d.ExpectedStart)
		d.Moved = d.Pool != "" && !slices.Contains(index.homePools(o), d.Pool)
	}
	d.Moved = d.Moved || d.Pool != "" && d.ExpectedPool != "" && d.Pool != d.ExpectedPool
	return d
}

// alone returns when and where a waiting job would start under the scheduler alone. A cycle without forecasts has only the
// scheduler's own estimate.
func (index *cycleIndex) alone(id string, o observedJob) (start time.Time, pool string) {
	if forecast := index.forecasts[id]; forecast != nil {
		return forecast.StartAlone(), forecast.Alone.Pool
	}
	if len(o.ExpectedNodes) > 0 {
		pool = index.poolOf[index.Name(o.state.Cluster, o.ExpectedNodes[0])]
	}
	return o.ExpectedStart, pool
}

// timing compares a planned start with the scheduler's expected one. A zero planned start means that the plan defers
// the job past its horizon, and a zero expected start that the scheduler has no estimate.
func (index *cycleIndex) timing(planned, expected time.Time) Timing {
	policy := index.Snapshot.Policy
	tolerance := time.Duration(max(policy.Slot, policy.Churn.Tolerance))
	horizon := index.Snapshot.Now.Add(time.Duration(policy.Horizon))
	if expected.IsZero() {
		return TimingNoEstimate
	}
	if planned.IsZero() {
		if expected.Before(horizon.Add(-tolerance)) {
			return TimingLater
		}
		return TimingSame
	}
	switch shift := notBefore(index.At, planned).Sub(notBefore(index.At, expected)); {
	case shift < -tolerance:
		return TimingEarlier
	case shift > tolerance:
		return TimingLater
	}
	return TimingSame
}

// notBefore returns the later of now and start. For a job that still waits, a start that has passed means "at once".
func notBefore(now, start time.Time) time.Time {
	if start.Before(now) {
		return now
	}
	return start
}

// homePools returns the pools in which the scheduler could start the job without Dayahead.
func (index *cycleIndex) homePools(o observedJob) []string {
	key := nodeSet{o.state.Cluster, o.NodeSet}
	pools, known := index.homes[key]
	if known {
		return pools
	}
	for _, node := range o.state.NodeSets[o.NodeSet] {
		if pool := index.poolOf[index.Name(o.state.Cluster, node)]; !slices.Contains(pools, pool) {
			pools = append(pools, pool)
		}
	}
	if o.NodeSet == "" {
		for _, site := range o.state.Sites {
			for _, pool := range site.Pools {
				pools = append(pools, index.Name(o.state.Cluster, pool.Name))
			}
		}
	}
	index.homes[key] = pools
	return pools
}
