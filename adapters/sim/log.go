package sim

import "time"

// Log records all that has really happened in a simulation so far. A replay's figures are computed from it.
type Log struct {
	// Jobs are in order of submission.
	Jobs []Fate
	// Runs are in order of their start.
	Runs    []Run
	Copies  []Copy
	Outages []Outage
	// NodeGPUs gives the size of each own node, and OwnGPUs their sum.
	NodeGPUs map[string]int
	OwnGPUs  int
	// Writes counts the changes that a Writer applied.
	Writes int
	// Stopped is when Stop was called.
	Stopped time.Time
}

// Fate is a scenario's job, and what became of it apart from its runs.
type Fate struct {
	*Job
	// Gang is the number of GPUs that the job holds when it runs, whether on one node or on several. It may be more
	// than the job asked for, since it holds the same number on each node.
	Gang int
	// Objection says why the job can never run. The cluster has then refused it.
	Objection string
	// Stuck says that the job could have run, and had not ended when the simulation was stopped.
	Stuck bool
	// Withdrawn is when the job's owner gave up waiting, or the zero time.
	Withdrawn time.Time
}

// Outcome is how a run ended.
type Outcome string

// The outcomes of a run.
const (
	Done   Outcome = "done"
	Paused Outcome = "paused"
	// Lost is a run whose node failed, whose rented node was taken back, that was killed at its time limit, or that
	// was still going when the simulation stopped.
	Lost Outcome = "lost"
)

// Run is a stretch in which a job held GPUs. End and Outcome are zero while it lasts.
type Run struct {
	// Job indexes Log.Jobs.
	Job         int
	Pool        *Pool
	Nodes       []string
	GPUsPerNode int
	Start, End  time.Time
	Outcome     Outcome

	// The job does useful work from workFrom, which is after any boot and restart, to workUntil: the time of a
	// pause's signal, or [Never] if there was none.
	workFrom, workUntil int64
	// savedAtStart and savedAtEnd are the job's work that could not be lost any more, at the run's start and end, in
	// seconds at speed 1.
	savedAtStart, savedAtEnd float64
}

// Progress returns how much of the job's work was done at a time, as a run time at speed 1. The time must be after
// this run's start, and before the start of the job's next run. After the run's end only saved work counts, so the
// result can fall.
func (r *Run) Progress(at time.Time) time.Duration {
	done := r.workDoneAt(at.Unix())
	if r.Outcome != "" && !at.Before(r.End) {
		done = r.savedAtEnd
	}
	return time.Duration(done * float64(time.Second))
}

// Signalled returns when a paused run was told to stop. It means nothing for other runs.
func (r *Run) Signalled() time.Time { return timeOf(r.workUntil) }

// Working returns the part of an ended run that was neither boot, restart nor checkpoint. It may be empty.
func (r *Run) Working() (from, until time.Time) {
	return timeOf(r.workFrom), timeOf(min(r.workUntil, r.End.Unix()))
}

// workDoneAt returns the job's work up to a time in this run, saved or not, in seconds at speed 1.
func (r *Run) workDoneAt(at int64) float64 {
	return r.savedAtStart + float64(max(0, min(at, r.workUntil)-r.workFrom))*r.Pool.Speed
}

// Copy is data that was copied to a site.
type Copy struct {
	// Job indexes Log.Jobs.
	Job int
	// At is when the copy began.
	At       time.Time
	GB, Cost float64
}

// Outage is a time in which an own node was down. Until is zero while it lasts.
type Outage struct {
	Node        string
	GPUs        int
	From, Until time.Time
}

// Log returns the live log, for whoever runs the simulation. It holds true run times, so no scheduler or planner may
// see it.
func (c *Cluster) Log() *Log { return &c.log }
