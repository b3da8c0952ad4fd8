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
	// halves has the caps that are split, by the name of the whole.
	halves map[string]capHalves
	// wholes leads from the name of a half on jobs to that of its whole, under which its unlisted jobs are counted.
	wholes map[string]string
}

// capHalves names the two parts of a cap that is split.
type capHalves struct{ onGPUs, onJobs string }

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
		halves:       map[string]capHalves{},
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
func (index *capIndex) assign(job *record.Job, o *model.Observed, listed bool) {
	if o.Phase == model.PhaseEnded {
		return
	}
	hasCapOn := map[string]bool{} // The keys are "GPUs" and "jobs", as in plannedLimits.
	// countAgainst counts the job against whichever of a cap's GPUs and jobs are set and not overridden.
	countAgainst := func(name string, c, overriding record.Cap) {
		countsGPUs := c.GPUs.Set && !overriding.GPUs.Set
		countsJobs := c.Jobs.Set && !overriding.Jobs.Set
		if !countsGPUs && !countsJobs {
			return
		}
		hasCapOn["GPUs"] = hasCapOn["GPUs"] || countsGPUs
		hasCapOn["jobs"] = hasCapOn["jobs"] || countsJobs
		index.caps[name] = c
		if countsJobs && !listed && holdsNodes(job) {
			index.unlisted[name]++
		}
		switch {
		case c.Jobs.Set && !countsJobs:
			name = index.split(name).onGPUs
		case c.GPUs.Set && !countsGPUs:
			name = index.split(name).onJobs
		}
		o.Limits = append(o.Limits, name)
	}
	gpuType := countedType(job, o)
	for _, c := range index.capsOver(job) {
		countAgainst(c.name, c.Cap, c.overriding)
		if gpuType != "" {
			countAgainst(c.name+", "+gpuType, c.OfType(gpuType), c.overriding.OfType(gpuType))
		}
	}
	kind := plannedLimits[job.Reason]
	if o.Phase == model.PhaseWaiting && kind != "" && !hasCapOn[kind] {
		o.LeftAlone = cmp.Or(o.LeftAlone, limitReason(job))
	}
}

// split makes two caps of one that limits both GPUs and jobs. That is needed once a QOS overrides only one of the two
// for some job. Other jobs still name the whole cap, and list gives those both halves.
func (index *capIndex) split(name string) capHalves {
	halves := capHalves{onGPUs: name + ", GPUs", onJobs: name + ", jobs"}
	index.caps[halves.onGPUs] = record.Cap{GPUs: index.caps[name].GPUs}
	index.caps[halves.onJobs] = record.Cap{Jobs: index.caps[name].Jobs}
	index.halves[name] = halves
	index.wholes[halves.onJobs] = name
	return halves
}

// countedType returns the type of GPU against whose caps a job counts, or "". Slurm holds a waiting job to them only if
// the job names the type, but counts a running job by the GPUs that it got.
func countedType(job *record.Job, o *model.Observed) string {
	allocated, _ := notation.ParseResources(job.Allocated) // An error is reported with the job.
	typed := slices.IndexFunc(allocated, func(r notation.Resource) bool { return r.IsGPU() && r.Type != "" })
	if typed >= 0 && holdsNodes(job) {
		return allocated[typed].Type
	}
	return cmp.Or(o.GPUTypes...) // On Slurm, a job names at most one type.
}

// list returns the caps that the jobs name. A cap on jobs is lowered by the running jobs that the state does not
// show. In the model zero means no limit, so a cap allows at least 1. A waiting job for which a cap has no room is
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
		if halves, isSplit := index.halves[name]; isSplit {
			all = append(all, halves.onGPUs, halves.onJobs)
		} else {
			all = append(all, name)
		}
	}
	return all
}
