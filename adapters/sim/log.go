package sim

import "time"

// Log is the truth about a simulation so far, from which its figures are computed.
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

// Fate is a job as the cluster took it.
type Fate struct {
	*Job
	// Gang is the number of GPUs that it holds when it runs.
	Gang int
	// Objection says why the job can never run. The cluster has then refused it.
	Objection string
	// Stuck says that the job could have run, and had not ended when the simulation was stopped.
	Stuck bool
	// Withdrawn is when its owner gave up on it, or zero.
	Withdrawn time.Time
}

// Outcome is how a run ended.
type Outcome string

// The outcomes of a run.
const (
	Done   Outcome = "done"
	Paused Outcome = "paused"
	// Lost is a run whose node failed or was reclaimed, or that was killed at its time limit.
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

	// The run works from working, after any boot and restart, until stopped.
	working, stopped int64
	// before and after are the work that was safe at its start and end, in seconds at speed 1.
	before, after float64
}

// Progress returns how much of the job's work was done at a time after the run's start, and before
// that of the next, at speed 1.
func (r *Run) Progress(at time.Time) time.Duration {
	done := r.reached(at.Unix())
	if r.Outcome != "" && !at.Before(r.End) {
		done = r.after
	}
	return time.Duration(done * float64(time.Second))
}

// Signalled returns when a paused run was told to stop.
func (r *Run) Signalled() time.Time { return timeOf(r.stopped) }

// Working returns the part of an ended run that was neither restart nor checkpoint. It may be empty.
func (r *Run) Working() (from, until time.Time) {
	return timeOf(r.working), timeOf(min(r.stopped, r.End.Unix()))
}

func (r *Run) reached(at int64) float64 {
	return r.before + float64(max(0, min(at, r.stopped)-r.working))*r.Pool.Speed
}

// Copy is data that was copied to a site.
type Copy struct {
	// Job indexes Log.Jobs.
	Job      int
	At       time.Time
	GB, Cost float64
}

// Outage is a time in which an own node was down. Until is zero while it lasts.
type Outage struct {
	Node        string
	GPUs        int
	From, Until time.Time
}

// Log is for whoever runs the simulation. It holds true run times, so no policy may see it.
func (c *Cluster) Log() *Log { return &c.log }
