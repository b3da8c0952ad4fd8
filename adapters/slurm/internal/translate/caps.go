package translate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// plannedLimits has those of Slurm's reasons for waiting that the plan can model as a cap, a [model.Limit]. The value
// is what the cap counts.
var plannedLimits = map[string]string{
	"AssocGrpGRES":           "GPUs",
	"QOSGrpGRES":             "GPUs",
	"QOSMaxGRESPerUser":      "GPUs",
	"MaxGRESPerAccount":      "GPUs",
	"AssocGrpJobsLimit":      "jobs",
	"AssocMaxJobsLimit":      "jobs",
	"QOSGrpJobsLimit":        "jobs",
	"QOSMaxJobsPerUserLimit": "jobs",
	"MaxJobsPerAccount":      "jobs",
}

// AtLimit reports whether Slurm gives a limit of an account or QOS as the reason why a job waits.
func AtLimit(job *record.Job) bool {
	prefixes := []string{"Assoc", "QOS", "Max", "AccountingPolicy"}
	return job.Reason != "QOSNotAllowed" && slices.ContainsFunc(prefixes, func(p string) bool {
		return strings.HasPrefix(job.Reason, p)
	})
}

// limitReason returns the reason for leaving a job alone because it waits at a limit that the plan does not know.
func limitReason(job *record.Job) string {
	return "it waits on a limit of its account or QOS (" + job.Reason + ")"
}

// capIndex finds the caps of QOS and associations that jobs count against.
type capIndex struct {
	partitions   map[string]*partition
	qos          map[string]record.QOS
	associations map[associationKey]record.Association
	// caps are those that some job counts against, by the name that the state gives them.
	caps map[string]record.Cap
	// unlisted counts, for each cap, its running jobs that the state does not show, such as jobs without GPUs.
	unlisted map[string]int
	// halves has the two names of each cap that is split into one on GPUs and one on jobs, and wholes the reverse.
	halves map[string][]string
	wholes map[string]string
}

// associationKey identifies an association. user is empty for an account's own, and partition for one that
// holds in all partitions.
type associationKey struct{ account, user, partition string }

func (t *translator) newCapIndex() *capIndex {
	index := &capIndex{
		partitions:   t.partitions,
		qos:          map[string]record.QOS{},
		associations: map[associationKey]record.Association{},
		caps:         map[string]record.Cap{},
		unlisted:     map[string]int{},
		halves:       map[string][]string{},
		wholes:       map[string]string{},
	}
	for _, q := range t.Limits.QOS {
		index.qos[q.Name] = q
	}
	for _, a := range t.Limits.Associations {
		index.associations[associationKey{a.Account, a.User, a.Partition}] = a
	}
	return index
}

// assign adds to a job's Limits the name of each cap that the job counts against. listed says whether the state
// will show the job. A job that waits at a limit for which no cap was found is left alone.
//
// As in Slurm, a cap of the partition's QOS overrides the same cap of the job's QOS, and either overrides that of
// an association.
func (index *capIndex) assign(job *record.Job, o *model.Observed, listed bool) {
	if o.Phase == model.PhaseEnded {
		return
	}
	hasCapOn := map[string]bool{} // The keys are "GPUs" and "jobs", as in plannedLimits.
	// addOne counts the job against those figures of the cap c that are set in c and unset in overriding.
	addOne := func(name string, c, overriding record.Cap) {
		gpus := c.GPUs.Set && !overriding.GPUs.Set
		jobs := c.Jobs.Set && !overriding.Jobs.Set
		if !gpus && !jobs {
			return
		}
		hasCapOn["GPUs"] = hasCapOn["GPUs"] || gpus
		hasCapOn["jobs"] = hasCapOn["jobs"] || jobs
		index.caps[name] = c
		if jobs && !listed && holdsNodes(job) {
			index.unlisted[name]++
		}
		if gpus != c.GPUs.Set || jobs != c.Jobs.Set {
			name = index.split(name, gpus)
		}
		o.Limits = append(o.Limits, name)
	}
	// add does so for the cap on all GPUs, and for that on the job's type.
	add := func(name string, c, overriding record.Cap) {
		addOne(name, c, overriding)
		if gpuType := countedType(job, o); gpuType != "" {
			addOne(name+", "+gpuType, c.OfType(gpuType), overriding.OfType(gpuType))
		}
	}
	// The caps of the partition's QOS, then of the job's, or the other way round under OverPartQOS. overridingQOS
	// gathers the caps so far, which override later ones. A partition's QOS is used only for a job with a
	// single partition.
	var overridingQOS record.QOS
	partitionName := ""
	names := []string{job.QOS}
	if len(job.Partitions) == 1 && index.partitions[job.Partitions[0]] != nil {
		partitionName = job.Partitions[0]
		names = slices.Compact([]string{index.partitions[partitionName].QOS, job.QOS})
	}
	if index.qos[job.QOS].OverridesPartition {
		slices.Reverse(names)
	}
	for _, name := range names {
		q := index.qos[name]
		add("QOS "+name, q.Group, overridingQOS.Group)
		add("QOS "+name+", user "+job.User, q.User, overridingQOS.User)
		add("QOS "+name+", account "+job.Account, q.Account, overridingQOS.Account)
		overridingQOS = record.QOS{
			Group:   firstSet(overridingQOS.Group, q.Group),
			User:    firstSet(overridingQOS.User, q.User),
			Account: firstSet(overridingQOS.Account, q.Account),
		}
	}
	// The caps of the user's own association. An association for the job's partition goes before the general one.
	own := cmp.Or(
		index.associations[associationKey{account: job.Account, user: job.User, partition: partitionName}],
		index.associations[associationKey{account: job.Account, user: job.User}],
	)
	name := "account " + job.Account + ", user " + job.User
	overriding := overridingQOS.Group
	if own.Partition != "" {
		name += ", partition " + own.Partition
	}
	// MaxJobs and GrpJobs both cap this user's jobs, so the lower one counts. What overrides MaxJobs is a QOS's cap
	// for each user or account, and not its cap for the group.
	if own.MaxJobs.Set && (!own.Group.Jobs.Set || own.MaxJobs.Value < own.Group.Jobs.Value) {
		own.Group.Jobs = own.MaxJobs
		overriding.Jobs = firstSet(overridingQOS.User, overridingQOS.Account).Jobs
	}
	add(name, own.Group, overriding)
	// The caps of the job's account, and of each account above it.
	for account, depth := job.Account, 0; account != "" && depth < maxAccountDepth; depth++ {
		a := index.associations[associationKey{account: account}]
		add("account "+account, a.Group, overridingQOS.Group)
		account = a.Parent
	}
	kind := plannedLimits[job.Reason]
	if o.Phase == model.PhaseWaiting && kind != "" && !hasCapOn[kind] {
		o.LeftAlone = cmp.Or(o.LeftAlone, limitReason(job))
	}
}

// split makes two caps of one that has both figures, since a QOS overrides only one of them for some job. It returns the
// name of the cap on GPUs, or else of that on jobs.
func (index *capIndex) split(name string, gpus bool) string {
	onGPUs := name + ", GPUs"
	onJobs := name + ", jobs"
	index.caps[onGPUs] = record.Cap{GPUs: index.caps[name].GPUs}
	index.caps[onJobs] = record.Cap{Jobs: index.caps[name].Jobs}
	index.halves[name] = []string{onGPUs, onJobs}
	index.wholes[onJobs] = name
	if gpus {
		return onGPUs
	}
	return onJobs
}

// countedType returns the type of GPU against whose caps a job counts, or "". Slurm holds a waiting job to them only if
// the job names the type, but counts a running job by the GPUs that it got.
func countedType(job *record.Job, o *model.Observed) string {
	allocated, _ := notation.ParseResources(job.Allocated) // An error is reported with the job.
	typed := slices.IndexFunc(allocated, func(r notation.Resource) bool { return r.IsGPU() && r.Type != "" })
	if typed >= 0 && holdsNodes(job) {
		return allocated[typed].Type
	}
	return cmp.Or(o.GPUTypes...)
}

// firstSet returns the first cap, with each figure that it leaves unset taken from the second.
func firstSet(first, second record.Cap) record.Cap {
	if !first.GPUs.Set {
		first.GPUs = second.GPUs
	}
	if !first.Jobs.Set {
		first.Jobs = second.Jobs
	}
	first.TRES += "," + second.TRES // Of two entries for one type, the first counts.
	return first
}

// list returns the caps that the jobs name. A cap on jobs is lowered by the running jobs that the state does not
// show. In the model zero means no limit, so a figure is at least 1. A waiting job for which a cap has no room is
// left alone instead.
func (index *capIndex) list(jobs []model.Observed) []model.Limit {
	named := map[string]model.Limit{}
	for i := range jobs {
		o := &jobs[i]
		o.Limits = index.withHalves(o.Limits)
		for _, name := range o.Limits {
			c := index.caps[name]
			limit := model.Limit{Name: name}
			jobsAllowed := int(c.Jobs.Value) - index.unlisted[cmp.Or(index.wholes[name], name)]
			if c.GPUs.Set {
				limit.GPUs = max(1, int(c.GPUs.Value))
			}
			if c.Jobs.Set {
				limit.Jobs = max(1, jobsAllowed)
			}
			named[name] = limit
			noRoom := c.Jobs.Set && jobsAllowed < 1 || c.GPUs.Set && int(c.GPUs.Value) < o.GPUs
			if o.Phase == model.PhaseWaiting && noRoom {
				o.LeftAlone = cmp.Or(o.LeftAlone, "the limit of "+name+" has no room for it")
			}
		}
	}
	return slices.SortedFunc(maps.Values(named), func(a, b model.Limit) int { return compareNames(a.Name, b.Name) })
}

// withHalves returns the names of caps, with two names for each cap that is split.
func (index *capIndex) withHalves(names []string) (all []string) {
	for _, name := range names {
		if halves := index.halves[name]; halves != nil {
			all = append(all, halves...)
		} else {
			all = append(all, name)
		}
	}
	return all
}
