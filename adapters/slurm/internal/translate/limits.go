package translate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// plannedLimits says, for each of Slurm's reasons that a [model.Limit] can stand for, what it counts.
var plannedLimits = map[string]string{
	"AssocGrpGRES": "GPUs", "QOSGrpGRES": "GPUs", "QOSMaxGRESPerUser": "GPUs", "MaxGRESPerAccount": "GPUs",
	"AssocGrpJobsLimit": "jobs", "AssocMaxJobsLimit": "jobs", "QOSGrpJobsLimit": "jobs",
	"QOSMaxJobsPerUserLimit": "jobs", "MaxJobsPerAccount": "jobs",
}

// AtLimit reports whether Slurm gives a limit of an account or QOS as the reason why a job waits.
func AtLimit(job *record.Job) bool {
	return job.Reason != "QOSNotAllowed" && slices.ContainsFunc([]string{"Assoc", "QOS", "Max", "AccountingPolicy"}, func(p string) bool {
		return strings.HasPrefix(job.Reason, p)
	})
}

func waitsAtLimit(job *record.Job) string {
	return "it waits on a limit of its account or QOS (" + job.Reason + ")"
}

// limits finds the caps that jobs count against.
type limits struct {
	partitions   map[string]*partition
	qos          map[string]record.QOS
	associations map[[3]string]record.Association
	// caps are those in use, by name. unlisted counts their running jobs that the state does not show.
	caps     map[string]record.Cap
	unlisted map[string]int
}

func (t *translator) newLimits() *limits {
	l := &limits{t.partitions, map[string]record.QOS{}, map[[3]string]record.Association{}, map[string]record.Cap{}, map[string]int{}}
	for _, q := range t.Rules.QOS {
		l.qos[q.Name] = q
	}
	for _, a := range t.Rules.Associations {
		l.associations[[3]string{a.Account, a.User, a.Partition}] = a
	}
	return l
}

// count gives a job the names of its limits. As in Slurm, a cap of the partition's QOS overrides
// the same cap of the job's QOS, and either overrides that of an association.
func (l *limits) count(job *record.Job, o *model.Observed, listed bool) {
	if o.Phase == model.PhaseEnded {
		return
	}
	known := map[string]bool{}
	add := func(name string, c, overriding record.Cap) {
		gpus, jobs := c.GPUs.Set && !overriding.GPUs.Set, c.Jobs.Set && !overriding.Jobs.Set
		if !gpus && !jobs {
			return
		}
		known["GPUs"], known["jobs"] = known["GPUs"] || gpus, known["jobs"] || jobs
		l.caps[name], o.Limits = c, append(o.Limits, name)
		if !listed && holding(job) {
			l.unlisted[name]++
		}
	}
	var earlier record.QOS
	queue := ""
	names := []string{job.QOS}
	if len(job.Partitions) == 1 && l.partitions[job.Partitions[0]] != nil {
		queue = job.Partitions[0]
		names = slices.Compact([]string{l.partitions[queue].QOS, job.QOS})
	}
	for _, name := range names {
		q := l.qos[name]
		add("QOS "+name, q.Group, earlier.Group)
		add("QOS "+name+", user "+job.User, q.User, earlier.User)
		add("QOS "+name+", account "+job.Account, q.Account, earlier.Account)
		earlier = record.QOS{Group: either(earlier.Group, q.Group), User: either(earlier.User, q.User), Account: either(earlier.Account, q.Account)}
	}
	own := cmp.Or(l.associations[[3]string{job.Account, job.User, queue}], l.associations[[3]string{job.Account, job.User}])
	name, overriding := "account "+job.Account+", user "+job.User, earlier.Group
	if own.Partition != "" {
		name += ", partition " + own.Partition
	}
	if own.MaxJobs.Set && (!own.Group.Jobs.Set || own.MaxJobs.Value < own.Group.Jobs.Value) {
		own.Group.Jobs, overriding.Jobs = own.MaxJobs, either(earlier.User, earlier.Account).Jobs
	}
	add(name, own.Group, overriding)
	const deepest = 32
	for account, depth := job.Account, 0; account != "" && depth < deepest; depth++ {
		a := l.associations[[3]string{account}]
		add("account "+account, a.Group, earlier.Group)
		account = a.Parent
	}
	if kind := plannedLimits[job.Reason]; o.Phase == model.PhaseWaiting && kind != "" && !known[kind] {
		o.LeftAlone = cmp.Or(o.LeftAlone, waitsAtLimit(job))
	}
}

func either(first, second record.Cap) record.Cap {
	if !first.GPUs.Set {
		first.GPUs = second.GPUs
	}
	if !first.Jobs.Set {
		first.Jobs = second.Jobs
	}
	return first
}

// list returns the limits that the jobs name, less what unlisted jobs take of them. Zero would read
// as no limit, so a job that a limit has no room for is left alone.
func (l *limits) list(jobs []model.Observed) []model.Limit {
	named := map[string]model.Limit{}
	for i := range jobs {
		o := &jobs[i]
		for _, name := range o.Limits {
			c, limit := l.caps[name], model.Limit{Name: name}
			room := int(c.Jobs.Value) - l.unlisted[name]
			if c.GPUs.Set {
				limit.GPUs = max(1, int(c.GPUs.Value))
			}
			if c.Jobs.Set {
				limit.Jobs = max(1, room)
			}
			if named[name] = limit; o.Phase == model.PhaseWaiting && (c.Jobs.Set && room < 1 || c.GPUs.Set && int(c.GPUs.Value) < o.GPUs) {
				o.LeftAlone = cmp.Or(o.LeftAlone, "the limit of "+name+" has no room for it")
			}
		}
	}
	return slices.SortedFunc(maps.Values(named), func(a, b model.Limit) int { return byName(a.Name, b.Name) })
}
