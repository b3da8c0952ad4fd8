package fleet

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Job is a Workload as it was read.
type Job struct {
	model.Observed
	Workload *object.Workload

	fit *Fit
	// site has its pods, and there its Workload is run, which is a copy on a worker.
	site *site
	run  *object.Workload
	held holding
}

// Worker returns the MultiKueue cluster that has its pods, or "".
func (j *Job) Worker() string { return j.site.worker }

// readJobs returns them in Kueue's order.
func (f *Fleet) readJobs() []*Job {
	owners, copies := map[types.UID]*object.Owner{}, map[string]*Job{}
	for _, owner := range f.home.Owners {
		owners[owner.UID] = owner
	}
	managed := map[string]bool{}
	for _, w := range f.home.Workloads {
		managed[w.Namespace+"/"+w.Name] = true
	}
	var jobs []*Job
	for _, s := range slices.Backward(f.sites) {
		for _, w := range s.Workloads {
			key := w.Namespace + "/" + w.Name
			j := &Job{Workload: w, site: s, run: w, fit: new(Fit)}
			switch {
			case w.Role() != "", w.Is(object.Finished) && w.Since(object.Finished).Before(f.EndedSince):
			case s != f.home && w.Copied() && managed[key]:
				if w.Is(object.Admitted) || copies[key] == nil || len(s.pods[w.UID]) > 0 && !copies[key].run.Is(object.Admitted) {
					copies[key] = j
				}
			default:
				if remote := copies[key]; remote != nil && s == f.home {
					j.site, j.run = remote.site, remote.run
				}
				f.describe(j, s, owners[w.Owner().UID])
				jobs = append(jobs, j)
			}
		}
	}
	// Pods are placed only once it is known where all others are.
	for _, j := range jobs {
		f.settle(j)
	}
	slices.SortStableFunc(jobs, func(a, b *Job) int { return Order(a.Workload, b.Workload) })
	return jobs
}

// Order sorts Workloads as Kueue does within a queue.
func Order(a, b *object.Workload) int {
	return cmp.Or(cmp.Compare(b.Spec.Priority, a.Spec.Priority), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
}

// jobID names a batch Job by its own name, and any other job by its Workload's.
func (s *site) jobID(w *object.Workload) string {
	if w.Owner().Kind == "Job" {
		return s.prefix + w.Namespace + "/" + w.Owner().Name
	}
	return s.prefix + w.Namespace + "/" + w.Name
}

// describe fills in all but where a job is.
func (f *Fleet) describe(j *Job, s *site, owner *object.Owner) {
	w, o := j.Workload, &j.Observed
	o.Name = cmp.Or(w.Owner().Name, w.Name)
	o.ID = model.JobID{Cluster: f.Cluster, ID: s.jobID(w), Submitted: w.CreationTimestamp.UTC()}
	o.User, o.QOS, o.Priority, o.Tags = w.Namespace, w.Spec.PriorityClassRef.Name, w.OwnPriority(), Tags(w, owner)
	if !f.PassHigherClass {
		o.Rank, o.RankGap = o.Priority, f.rankGap(o.Priority)
	}
	o.Requeueable, o.Restarts = w.Resumable(), w.Evictions()
	if q := s.queueOf(w); q != nil {
		o.Account, o.Queues = q.Name, []string{q.Name}
	}
	o.Limit, o.LimitKind = Limit(w, owner)
	if s == f.home {
		j.fit, f.jobs[w.UID] = f.Fit(w), j
	}
	for i := range w.Spec.PodSets {
		o.GPUs += w.Needs(&w.Spec.PodSets[i]) * f.GPUs(w.Spec.PodSets[i].Requests)
	}
	o.Nodes, o.GPUsPerNode, o.Takes, o.MaxRacks = j.fit.Nodes, j.fit.GPUsPerNode, j.fit.takes, j.fit.maxRacks
	var running int
	j.held, running = f.bound(j.site, j.run)
	f.setPhase(j)
	if o.Phase == model.PhaseRunning && w.Owner().Kind != "" {
		o.MissingGPUs = max(0, o.GPUs-running)
	}
	if o.Phase != model.PhaseEnded {
		o.LeftAlone = f.objection(j, s)
		f.showSteering(j)
		for n, hold := range j.held {
			n.used += hold.GPUs
		}
	}
}

func (f *Fleet) setPhase(j *Job) {
	w, o := j.Workload, &j.Observed
	switch {
	case w.Is(object.Finished):
		o.Phase, o.Status, o.Started, o.Ended = model.PhaseEnded, w.Condition(object.Finished).Reason, w.Since(object.Admitted), w.Since(object.Finished)
		o.Earlier = object.Seconds(w.Status.AccumulatedPastExecutionTimeSeconds)
		if !Checkpoints(o.Tags) {
			o.Earlier = 0
		}
	case w.Runs():
		o.Phase, o.Status, o.Started = model.PhaseRunning, object.Admitted, w.Since(object.Admitted)
	case w.Is(object.Admitted) && w.Active() || len(j.held) > 0:
		// Kueue frees the quota at once. The nodes are free only when the pods are gone.
		o.Phase, o.Status, o.Started, o.Ended = model.PhaseStopping, object.Evicted, w.Since(object.Admitted), w.Since(object.Evicted)
	case w.Is(object.QuotaReserved):
		o.Phase, o.Status = model.PhaseWaiting, object.QuotaReserved
	default:
		o.Phase, o.Status = model.PhaseWaiting, cmp.Or(w.Condition(object.QuotaReserved).Reason, "Pending")
	}
	if delay, at := w.Delay(), w.RequeueAt(); (delay == "" || delay == object.PausedMessage) && at.After(f.Now) && o.Phase != model.PhaseRunning {
		o.NotBefore = at
	}
}

// settle gives a job its nodes.
func (f *Fleet) settle(j *Job) {
	if j.Phase == model.PhaseRunning || j.Phase == model.PhaseEnded && !j.Started.IsZero() {
		tally := func(sign int) {
			for n, hold := range j.held {
				if j.Phase == model.PhaseRunning {
					n.used += sign * hold.GPUs
				}
			}
		}
		tally(-1)
		f.complete(j.site, j.run, j.held, j.GPUs)
		f.completeFromWorker(j)
		tally(1)
	}
	if j.Holds = j.held.list(); j.Phase == model.PhaseRunning && j.held.gpus() == j.GPUs && j.GPUs > 0 {
		j.Nodes, j.GPUsPerNode = len(j.Holds), j.Holds[0].GPUs
	}
}

// completeFromWorker lets the forecast learn from a job whose copy MultiKueue has deleted, if the worker has one type of GPU.
func (f *Fleet) completeFromWorker(j *Job) {
	s := f.worker(j.Workload.Status.ClusterName)
	if j.Phase != model.PhaseEnded || len(j.held) > 0 || s == nil || len(s.nodes) == 0 {
		return
	}
	if first := s.nodes[0]; !slices.ContainsFunc(s.nodes, func(n *Node) bool { return n.Pool != first.Pool }) {
		for _, n := range s.nodes[:min(len(s.nodes), j.Nodes)] {
			j.held[n] = model.Hold{Node: n.ID, GPUs: j.GPUsPerNode}
		}
	}
}
