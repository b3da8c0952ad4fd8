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

func (t *translator) observeJobs() {
	arrays, limits, standings := t.newArrays(), t.newLimits(), t.newStandings()
	for i := range t.Jobs {
		job := &t.Jobs[i]
		observed, matters := t.observe(job)
		if matters {
			standings.fill(job, &observed)
		}
		switch limits.count(job, &observed, matters); {
		case !matters:
		case job.Array == "":
			t.state.Jobs = append(t.state.Jobs, observed)
		default:
			t.state.Jobs = append(t.state.Jobs, arrays.tasks(job, observed)...)
		}
	}
	slices.SortStableFunc(t.state.Jobs, func(x, y model.Observed) int { return byName(x.ID.ID, y.ID.ID) })
	t.state.Limits = append(limits.list(t.state.Jobs), arrays.throttle(t.state.Jobs)...)
}

// observe also reports whether the job bears on any GPU. Without nodes there is no telling, so all do.
func (t *translator) observe(job *record.Job) (model.Observed, bool) {
	phase, _ := PhaseOf(job)
	o := model.Observed{
		ID:   model.JobID{Cluster: t.Cluster, ID: job.ID, Submitted: job.Submitted},
		Name: job.Name, User: job.User, Account: job.Account, QOS: job.QOS, Queues: slices.Sorted(slices.Values(job.Partitions)),
		Phase: phase, Status: status(job, phase),
		Priority: job.Priority, Tier: t.tier(job.Partitions), Deadline: job.Deadline,
		Requeueable: job.Requeueable, Restarts: job.Restarts, Federated: len(job.Siblings) > 0 && job.Array == "",
	}
	o.Tags, o.TagFaults = notation.Tags(job.Comment)
	o.Limit, o.LimitKind = t.limit(job)
	d, odd := demandOf(job.Request)
	o.GPUs, o.Nodes, o.GPUsPerNode = d.gpus, d.nodes, d.on(d.nodes).gpus
	if d.gpuType != "" {
		o.GPUTypes = []string{d.gpuType}
	}
	if phase != model.PhaseEnded {
		o.LeftAlone = cmp.Or(obstacle(job, phase), reasonOf(odd))
	}
	var onGPUNodes bool
	if phase == model.PhaseWaiting {
		onGPUNodes = t.waiting(job, d, &o)
	} else {
		onGPUNodes = t.started(job, d, &o)
	}
	return o, onGPUNodes || o.GPUs > 0 || odd != nil || job.Fault != "" || t.guessed
}

func reasonOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// waiting fills in where a job may run, and reports whether that is on GPU nodes only.
func (t *translator) waiting(job *record.Job, d demand, o *model.Observed) bool {
	if job.Eligible.After(t.Now) {
		o.NotBefore = job.Eligible
	}
	o.ExpectedStart = job.Started
	o.ExpectedNodes, _ = hostlist.Expand(job.ExpectedNodes) // a forecast that cannot be read is none
	open, objection := t.open(job, d.nodes)
	if objection != "" {
		open = o.Queues
	}
	o.Tier = t.tier(open)
	p := t.place(placementKey{demand: d, partitions: strings.Join(open, ",")})
	p.fill(o)
	o.GPUs = max(o.GPUs, d.gpusPerNode*o.Nodes) // its tasks may need more nodes than it named
	o.LeftAlone = cmp.Or(o.LeftAlone, objection, p.objection)
	if o.LeftAlone != "" {
		return p.onlyGPUNodes
	}
	o.NodeSet = t.nodeSet(p)
	return p.onlyGPUNodes
}

// started fills in what a job holds or held, and reports whether any of it is on GPU nodes.
func (t *translator) started(job *record.Job, d demand, o *model.Observed) bool {
	grants, err := granted(job)
	if job.Nodes != "" { // Slurm gives a start even to a job that was cancelled while it waited
		o.Started = job.Started
	}
	holds, parts := t.holds(grants, o.Phase != model.PhaseEnded)
	if o.Holds = holds; job.Array != "" && job.Tasks == "" {
		o.Serial = job.Serial
	}
	given, most := 0, 0
	for _, g := range grants {
		gpus := g.gres.Sum(notation.Resource.IsGPU)
		given, most = given+gpus, max(most, gpus)
	}
	if len(grants) > 0 {
		o.Nodes, o.GPUsPerNode = len(grants), most
	}
	// What was asked for can be unknown (--gres=none with --exclusive), or a slice that looked like a GPU.
	if o.GPUs == 0 || len(job.GRES) > 0 && given == 0 && err == nil {
		o.GPUs = given
	}
	if o.Phase != model.PhaseRunning {
		o.Ended = job.Ended
		// A job that was requeued already shows the times of its next run, while the last one is still being ended.
		if o.Phase == model.PhaseStopping && job.Restarts > 0 && job.Ended.After(t.Now.Add(30*time.Second)) {
			o.Started, o.Ended = time.Time{}, time.Time{}
		}
		return len(holds) > 0
	}
	if o.LeftAlone = cmp.Or(o.LeftAlone, reasonOf(err), irregular(grants, holds, parts)); o.LeftAlone == "" {
		t.resumable(d, parts[0].pool, o)
	}
	return len(holds) > 0 || err != nil
}

// resumable gives a running job its gang: what it takes up now, and where it could run after a pause.
func (t *translator) resumable(d demand, in *pool, o *model.Observed) {
	now := 0
	for _, hold := range o.Holds {
		now = max(now, whole(hold.Share))
	}
	d.nodes = len(o.Holds)
	p := t.place(placementKey{demand: d, partitions: strings.Join(o.Queues, ","), fixed: true})
	if p.objection != "" || t.guessed {
		// Whatever the request means, the nodes that the job has do meet it.
		p = placement{nodes: d.nodes, setName: "job " + o.ID.ID}
		for _, hold := range o.Holds {
			p.allowed = append(p.allowed, hold.Node)
		}
	}
	takes := map[string]int{in.name: now}
	for name, n := range p.takes {
		takes[name] = cmp.Or(takes[name], n)
	}
	p.takes = takes
	if p.fill(o); !t.guessed {
		o.NodeSet = t.nodeSet(p)
	}
}
