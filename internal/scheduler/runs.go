package scheduler

import "dayahead/internal/scheduler/placement"

// Listener is told what a scheduler has decided. Its methods must not call the scheduler.
type Listener interface {
	// Started says that a job has left the queue, and holds its nodes.
	Started(j *Job, p *placement.Pool)
	// Preempted says that a job has lost its nodes to another. The caller may queue it again afterwards.
	Preempted(victim, by *Job)
}

// runs keeps the books on running jobs. It is the part that Slurm and Kueue have in common.
type runs struct {
	// Timeline is the future that the scheduler expects.
	Timeline placement.Timeline

	listener Listener
	// running has the running jobs, by their number.
	running map[int]*Job
	now     int64
}

func newRuns(l Listener) runs { return runs{listener: l, running: map[int]*Job{}} }

// start gives a waiting job its nodes.
func (r *runs) start(j *Job, p *placement.Pool, nodes []*placement.Node) {
	j.isQueued = false
	r.Timeline.Start(&j.Gang, nodes, r.now+j.lengthIn(p))
	r.begin(j, p, r.now, r.now)
	r.listener.Started(j, p)
}

// begin enters a job that has held its nodes since startedAt in the books.
func (r *runs) begin(j *Job, p *placement.Pool, startedAt, now int64) {
	j.pool, j.startedAt, j.gpus = p, startedAt, j.GPUs()
	r.running[j.Owner] = j
	j.charge(1, now)
}

// end frees a job's nodes, and takes it out of the books if it is in them.
func (r *runs) end(j *Job, now int64) {
	j.Release()
	if j.Runs() {
		j.charge(-1, now)
		j.pool = nil
		delete(r.running, j.Owner)
	}
}

// charge counts a job against its limits and its account, or with a sign of -1 takes it off.
func (j *Job) charge(sign int, now int64) {
	for _, l := range j.Limits {
		l.GPUs += sign * j.gpus
		l.Jobs += sign
	}
	if j.Account != nil {
		j.Account.charge(float64(sign)*j.Charge, now)
	}
}
