package translate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

// observeJobs adds to the state every job that bears on a GPU, with arrays expanded into tasks, and the caps on
// those jobs.
func (t *translator) observeJobs() error {
	arrays := t.newArrayExpander()
	caps := t.newCapIndex()
	policies := t.newJobPolicies()
	for i := range t.Jobs {
		job := &t.Jobs[i]
		observed, listed := t.observe(job)
		if listed {
			policies.fill(job, &observed)
		}
		caps.assign(job, &observed, listed)
		switch {
		case !listed:
		case job.Array == "":
			t.state.Jobs = append(t.state.Jobs, observed)
		default:
			t.state.Jobs = append(t.state.Jobs, arrays.expand(job, observed)...)
		}
		if len(t.state.Jobs) > maxJobs {
			return errTooManyJobs
		}
	}
	slices.SortStableFunc(t.state.Jobs, func(x, y model.Observed) int { return compareNames(x.ID.ID, y.ID.ID) })
	t.state.Limits = append(caps.list(t.state.Jobs), arrays.throttleCaps(t.state.Jobs)...)
	return nil
}

// observe translates one record. It also reports whether the job bears on any GPU, and so belongs in the state. If
// the nodes were not read but guessed, every job does.
func (t *translator) observe(job *record.Job) (model.Observed, bool) {
	phase, _ := PhaseOf(job)
	o := model.Observed{
		ID:          model.JobID{Cluster: t.Cluster, ID: job.ID, Submitted: job.Submitted},
		Name:        job.Name,
		User:        job.User,
		Account:     job.Account,
		QOS:         job.QOS,
		Queues:      slices.Sorted(slices.Values(job.Partitions)),
		Phase:       phase,
		Status:      statusOf(job, phase),
		Priority:    job.Priority,
		Billing:     job.Billing(),
		Tier:        t.tier(job.Partitions),
		Deadline:    job.Deadline,
		Requeueable: job.Requeueable,
		Restarts:    job.Restarts,
		// Siblings are the clusters that may run the job. A task of an array cannot be sent to another cluster.
		Federated: len(job.Siblings) > 0 && job.Array == "",
	}
	o.Tags, o.TagFaults = notation.Tags(job.Comment)
	o.Limit, o.LimitKind = t.timeLimit(job)
	d, errDemand := demandOf(job.Request)
	d.locality = t.localityOf(job, phase)
	d.keptApart = t.keptApart(job)
	d.floating = t.floatingReached(&o)
	o.GPUs = d.gpus
	o.Nodes = d.nodes
	o.GPUsPerNode = d.perNode(d.nodes).gpus
	if d.gpuType != "" {
		o.GPUTypes = []string{d.gpuType}
	}
	if phase != model.PhaseEnded {
		o.LeftAlone = cmp.Or(leftAloneReason(job, phase), reasonOf(errDemand))
	}
	var onGPUHosts bool
	if phase == model.PhaseWaiting {
		onGPUHosts = t.fillWaiting(job, d, &o)
	} else {
		onGPUHosts = t.fillStarted(job, d, &o)
	}
	return o, onGPUHosts || o.GPUs > 0 || errDemand != nil || job.Fault != "" || t.nodesGuessed
}

// reasonOf returns an error's text as a reason to leave a job alone, or "" for nil.
func reasonOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// fillWaiting fills in when and where a waiting job may run. It reports whether the job can run only on hosts with
// GPUs.
func (t *translator) fillWaiting(job *record.Job, d demand, o *model.Observed) bool {
	if job.Eligible.After(t.Now) {
		o.NotBefore = job.Eligible
	}
	// For a waiting job, Started is Slurm's forecast.
	o.ExpectedStart = job.Started
	o.ExpectedNodes, _ = hostlist.Expand(job.ExpectedNodes) // A forecast that cannot be read is left out.
	usable, whyNot := t.usablePartitions(job, d.nodes)
	// All the job's partitions are down. It is left alone, but still gets its tier and size from them.
	if whyNot != "" {
		usable = o.Queues
	}
	o.Tier = t.tier(usable)
	key := fitKey{demand: d, partitions: strings.Join(usable, ",")}
	f := t.fitOf(key)
	f.setSize(o)
	o.GPUs = max(o.GPUs, d.gpusPerNode*o.Nodes) // The job's tasks may need more nodes than it named.
	o.LeftAlone = cmp.Or(o.LeftAlone, whyNot, t.floatingReason(key), f.leftAlone,
		t.unmodelledCondition(job), t.groupsReason(job, usable), t.reservationReason(job, o, f))
	if o.LeftAlone != "" {
		return f.onlyGPUHosts
	}
	t.setNodeSets(o, f)
	t.noteLayouts(job.ID, f)
	return f.onlyGPUHosts
}

// fillStarted fills in what a job that no longer waits holds or held. It reports whether any of that is, or may be,
// on hosts with GPUs.
func (t *translator) fillStarted(job *record.Job, d demand, o *model.Observed) bool {
	allocations, err := allocationsOf(job)
	if job.Nodes != "" { // Slurm gives a start even to a job that was cancelled while it waited.
		o.Started = job.Started
	}
	// A hold is what the job has of one model node, which is a host's GPUs of one type.
	modelNodes := t.setHolds(job, allocations, o)
	holds := o.Holds
	t.closeKeptNodes(job, o, modelNodes)
	// The nodes know a single task of an array by a number of its own.
	if job.Array != "" && job.Tasks == "" {
		o.Serial = job.Serial
	}
	givenGPUs := 0
	mostPerNode := 0
	for _, alloc := range allocations {
		gpus := alloc.gres.Sum(notation.Resource.IsGPU)
		givenGPUs += gpus
		mostPerNode = max(mostPerNode, gpus)
	}
	if len(allocations) > 0 {
		o.Nodes = len(allocations)
		o.GPUsPerNode = mostPerNode
	}
	// The GPUs that were given replace those asked for in two cases. The job asked for none, but may have got some,
	// as with --exclusive. Or Slurm's lists by node show no whole GPU, so what it asked for was a MIG slice.
	if o.GPUs == 0 || len(job.GRES) > 0 && givenGPUs == 0 && err == nil {
		o.GPUs = givenGPUs
	}
	if o.Phase != model.PhaseRunning {
		o.Ended = job.Ended
		// While a requeued job's last run is still being ended, Slurm already shows the times of its next run. Those
		// are dropped.
		if o.Phase == model.PhaseStopping && job.Restarts > 0 && job.Ended.After(t.Now.Add(endTimeTolerance)) {
			o.Started = time.Time{}
			o.Ended = time.Time{}
		}
		return len(holds) > 0
	}
	o.LeftAlone = cmp.Or(o.LeftAlone, reasonOf(err), irregularReason(allocations, holds, modelNodes))
	if o.LeftAlone == "" {
		t.fillRunningFit(d, modelNodes[0].pool, o)
	}
	return len(holds) > 0 || err != nil
}

// fillRunningFit sets a running job's size and node set: what it holds now in its pool, and where it could run
// after a pause. The job has the same number of GPUs on each of its nodes.
func (t *translator) fillRunningFit(d demand, currentPool *pool, o *model.Observed) {
	d.nodes = len(o.Holds)
	f := t.fitOf(fitKey{demand: d, partitions: strings.Join(o.Queues, ","), fixedSize: true})
	if f.leftAlone != "" || t.nodesGuessed {
		// The request fits no known nodes or has no model, or the nodes are only guessed. The nodes that the job runs
		// on do meet the request, so they become its node set.
		f = fit{nodes: d.nodes, needs: o.HeldResources[o.Holds[0].Node], setName: "job " + o.ID.ID}
		for _, hold := range o.Holds {
			f.allowed = append(f.allowed, hold.Node)
		}
	}
	// takes has the GPUs on each node, by pool. In the job's own pool, what it holds now overrides the estimate.
	takes := map[string]int{currentPool.name: o.Holds[0].GPUs}
	for name, n := range f.gpusByPool {
		takes[name] = cmp.Or(takes[name], n)
	}
	f.gpusByPool = takes
	f.setSize(o)
	if !t.nodesGuessed {
		t.setNodeSets(o, f)
		t.noteLayouts(o.ID.ID, f)
	}
}
