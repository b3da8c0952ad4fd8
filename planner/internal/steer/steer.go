// Package steer turns a plan into the few actions that achieve it.
//
// It works out what each lever of each job should be, and returns only the differences from what is
// in force. So it keeps no state, and a cluster that follows the plan is not written to.
// docs/steering.md gives the rules.
package steer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dayahead/model"
)

// View is a standing plan beside the clusters as they are now.
type View struct {
	Now      time.Time
	Snapshot *model.Snapshot
	// Fresh says that the plan was made from this very read. Only such a plan pauses or rents.
	Fresh bool
	// IdleShare caps what reservations may idle, as a share of own GPU-hours up to the horizon.
	IdleShare float64
	// Cycle and Tick are the times from one to the next.
	Cycle, Tick time.Duration
	Jobs        []Job
	Lanes       []Lane
}

// Job is one job that has not ended.
type Job struct {
	Observed *model.Observed
	// Prefix turns its cluster's names into the snapshot's.
	Prefix string
	// Planned and Entry are its parts of the snapshot and the plan. Planned is nil if it is in neither.
	Planned *model.Job
	Entry   model.Entry
	// Home are the pools in which its scheduler would start it unsteered.
	Home []string
	// Strays says that its scheduler would also start it at a site that it must keep away from.
	Strays bool
	// Paused says that Dayahead paused it, and that it has not run since.
	Paused bool
	// Racing says that its scheduler starts jobs between two writes, as a real one does.
	Racing bool
	// Off are the levers that may not be set. What is in force on them is taken back.
	Off []model.ActionKind
}

// Move is actions that belong together. They are carried out in order, and none after one that failed.
type Move struct {
	// For is the job that gains.
	For     model.JobID
	Actions []model.Action
}

// round is one call of Moves.
type round struct {
	View
	pace
	pools map[string]*pool
	jobs  []job
	// waiting are the planned jobs that wait, by planned start, the deferred last.
	waiting []*job
	// endangered are those of them that the plan starts too late for their scheduler's own deadline.
	endangered []*job
	// stays are, by node, the runs on it, present and planned.
	stays map[string][]stay
	caps  map[string]capUse
	// priorities is nil until ownPriorities has been called.
	priorities map[level][]int64
	// rivals has the answers of firstRivals.
	rivals map[string]map[level]*job
}

type pool struct {
	*model.Pool
	site  *model.Site
	speed float64
	nodes int
}

// job is a Job with what its levers should be.
type job struct {
	Job
	// pool is that of its planned run, or nil. release is when the scheduler should start that run.
	pool    *pool
	release time.Time
	want    model.Steering
	copyTo  string
	// next says that its turn is, under budgets.
	next bool
	// victims are paused for it now.
	victims []*job
	reasons map[model.ActionKind]string
}

// Moves returns what to do now. Those that take something back come first.
func Moves(v View) []Move {
	r := newRound(v)
	r.pause()
	r.reserve()
	for _, j := range r.waiting {
		r.copyData(j)
		r.place(j)
		j.keepOff(r.Now)
	}
	r.lineUp()
	r.order()
	return append(r.headroom(), r.differences()...)
}

func newRound(v View) *round {
	r := &round{View: v, pace: paceOf(&v), pools: map[string]*pool{}, jobs: make([]job, len(v.Jobs)), rivals: map[string]map[level]*job{}}
	for i := range v.Snapshot.Sites {
		site := &v.Snapshot.Sites[i]
		for k := range site.Pools {
			p := &site.Pools[k]
			r.pools[p.Name] = &pool{p, site, v.Snapshot.GPUTypes[p.GPUType].Speed, p.Size()}
		}
	}
	for i := range r.jobs {
		j := &r.jobs[i]
		j.Job = v.Jobs[i]
		if j.Planned == nil {
			continue
		}
		// A plan shows no start past its horizon, and no end for a run that is stopped.
		if b := j.Planned.Booked; b != nil && !b.Start.IsZero() {
			j.Entry.Start, j.Entry.Pool, j.Entry.Nodes = b.Start, b.Pool, b.Nodes
			j.Entry.End = cmp.Or(j.Entry.End, b.Stop, b.Start.Add(time.Duration(j.Planned.Work)))
		}
		j.pool = r.pools[j.Entry.Pool]
		if j.Planned.Running == nil && j.queued() {
			j.release = r.releaseOf(j)
			r.waiting = append(r.waiting, j)
		}
	}
	slices.SortStableFunc(r.waiting, func(a, b *job) int { return cmp.Compare(a.startKey(), b.startKey()) })
	r.endangered = r.findEndangered()
	return r
}

// queued reports whether the job waits, or is about to.
func (j *job) queued() bool {
	return j.Observed.Phase == model.PhaseWaiting || j.Paused && j.Planned != nil && j.Planned.Running == nil
}

// running reports whether the job still has the run that the plan knows of.
func (j *job) running() bool {
	return j.Planned != nil && j.Planned.Running != nil && j.Observed.Phase == model.PhaseRunning
}

// away reports whether the job is planned at another cluster, which takes no reservation or boost for it.
func (j *job) away() bool { return j.pool != nil && !strings.HasPrefix(j.pool.Name, j.Prefix) }

// unbounded reports whether a job has neither a time limit nor a deadline. Such a job keeps its place
// in the queue: nothing bounds how long it would delay those that it passes, unless a budget does.
func (j *job) unbounded() bool {
	return j.Observed.LimitKind != model.LimitSet && j.Planned.Deadline.IsZero() && j.Planned.Charge == "" && j.Planned.Booked == nil
}

func (j *job) startKey() int64 {
	if j.pool == nil {
		return 1 << 62
	}
	return j.release.Unix()
}

// within reports whether the job is to be released in at most so long.
func (r *round) within(j *job, d time.Duration) bool {
	return j.pool != nil && !j.release.After(r.Now.Add(d))
}

func (j *job) because(kind model.ActionKind, reason string) {
	if j.reasons == nil {
		j.reasons = map[model.ActionKind]string{}
	}
	j.reasons[kind] = reason
}

func clock(t time.Time) string { return t.UTC().Format("15:04 MST") }
