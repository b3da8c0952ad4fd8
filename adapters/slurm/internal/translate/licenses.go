package translate

import (
	"slices"
	"strconv"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/excerpt"
	"dayahead/model"
)

// NeedsLicenses reports whether a waiting job asks for a licence. Only then are the cluster's licences worth reading.
func NeedsLicenses(jobs []record.Job) bool {
	for i := range jobs {
		if isWaiting(&jobs[i]) && jobs[i].Licenses != "" {
			return true
		}
	}
	return false
}

func isWaiting(job *record.Job) bool {
	phase, _ := PhaseOf(job)
	return phase == model.PhaseWaiting
}

// licenseNeed is how many of one licence a job asks for.
type licenseNeed struct {
	name  string
	count int
}

// licensesIn reads a list such as "ansys:2,matlab@db". Of alternatives, "a|b", it returns both.
func licensesIn(list string) []licenseNeed {
	var wanted []licenseNeed
	for _, entry := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ';' || r == '|' }) {
		end := strings.IndexAny(entry+":", ":=*")
		count, err := strconv.Atoi(strings.TrimLeft(entry[end:], ":=*"))
		if err != nil || count < 0 {
			count = 1
		}
		wanted = append(wanted, licenseNeed{entry[:end], min(count, maxRequestedOther)})
	}
	return wanted
}

// countSpareLicenses returns, by licence, how many would be left if all waiting jobs started at once. With 5 free and
// three waiting jobs that want 2 each, it is -1. A licence that was not read starts from 0, so any demand makes it scarce.
// So does one that is bound to nodes, since the plan has no model for that.
func (t *translator) countSpareLicenses() map[string]int {
	spare := map[string]int{}
	for _, license := range t.Licenses {
		if license.Nodes == "" {
			spare[license.Name] = license.Free - license.Reserved
		}
	}
	for i := range t.Jobs {
		job := &t.Jobs[i]
		if job.Licenses == "" || !isWaiting(job) {
			continue
		}
		copies := 1 // How many tasks of the record could run at once, if it is an array.
		if tasks, err := notation.ParseTasks(job.Tasks, 1); err == nil && job.Tasks != "" {
			copies = len(tasks.First) + tasks.More
		}
		if job.Throttle > 0 {
			copies = min(copies, job.Throttle)
		}
		for _, wanted := range licensesIn(job.Licenses) {
			spare[wanted.name] -= wanted.count * min(copies, maxRequestedGPUs)
		}
	}
	return spare
}

// scarceLicense names a licence of the job of which there are too few for all the jobs that wait, or whose number is not
// known. It returns "" if no licence can keep the job waiting.
func (t *translator) scarceLicense(job *record.Job) string {
	wanted := licensesIn(job.Licenses)
	i := slices.IndexFunc(wanted, func(need licenseNeed) bool { return t.spareLicenses[need.name] < 0 })
	if i < 0 {
		return ""
	}
	return excerpt.Of(wanted[i].name)
}
