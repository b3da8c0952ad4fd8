package translate

import (
	"regexp"
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// plainDependency matches a list of jobs that must all end: no "?", no delay, none that has failed.
var plainDependency = regexp.MustCompile(`^((after(ok|any|corr):\d+(_(\d+|\*))?|singleton)(\(unfulfilled\))?(,|$))+$`)

func waitsOn(job *record.Job) string { return "it waits on a dependency: " + job.Dependency }

// chains finds the jobs that dependencies name.
type chains struct {
	// listed has the ids of the state's jobs that have not ended. tasks has the same by array.
	listed map[string]bool
	tasks  map[string][]string
	// namesakes are the records that have not ended, by user and name.
	namesakes map[[2]string][]*record.Job
}

// chainJobs fills in After. A job that waits on one that the state does not show is left alone.
func (t *translator) chainJobs() {
	c := chains{map[string]bool{}, map[string][]string{}, map[[2]string][]*record.Job{}}
	dependent := map[string]*record.Job{}
	for i := range t.Jobs {
		if job := &t.Jobs[i]; !ended(job) {
			key := [2]string{job.User, job.Name}
			if c.namesakes[key] = append(c.namesakes[key], job); job.Dependency != "" || job.Array != "" {
				dependent[job.ID] = job
			}
		}
	}
	for i := range t.state.Jobs {
		if o := &t.state.Jobs[i]; o.Phase != model.PhaseEnded {
			array, _, _ := strings.Cut(o.ID.ID, "_")
			c.listed[o.ID.ID], c.tasks[array] = true, append(c.tasks[array], o.ID.ID)
		}
	}
	for i := range t.state.Jobs {
		o := &t.state.Jobs[i]
		array, task, _ := strings.Cut(o.ID.ID, "_")
		job := dependent[o.ID.ID]
		if job == nil {
			job = dependent[array]
		}
		if job == nil || job.Dependency == "" || o.Phase != model.PhaseWaiting || o.LeftAlone != "" {
			continue
		}
		var known bool
		if o.After, known = c.before(job, task); !known {
			o.LeftAlone = waitsOn(job)
		}
	}
}

// before returns the jobs that must end before a job, or one task of it, and whether all are known.
func (c *chains) before(job *record.Job, task string) (ids []string, known bool) {
	const most = 1000
	for entry := range strings.SplitSeq(strings.ReplaceAll(job.Dependency, "(unfulfilled)", ""), ",") {
		kind, id, _ := strings.Cut(entry, ":")
		array, index, _ := strings.Cut(id, "_")
		switch {
		case kind == "singleton":
			ahead, plain := c.ahead(job)
			if !plain {
				return nil, false
			}
			ids = append(ids, ahead...)
		case kind == "aftercorr" && task != "" && !c.listed[array]:
			// Slurm keeps the entry until the whole array has ended, though this task's match may have.
			if match := array + "_" + task; c.listed[match] || len(c.tasks[array]) == 0 || c.listed[array+"_[rest]"] {
				ids = append(ids, match)
			}
		case (index == "*" || index == "") && len(c.tasks[array]) > 0:
			ids = append(ids, c.tasks[array]...)
		default:
			ids = append(ids, id)
		}
	}
	if len(ids) > most || slices.ContainsFunc(ids, func(id string) bool { return !c.listed[id] || strings.Contains(id, "[") }) {
		return nil, false
	}
	slices.SortFunc(ids, byName)
	return slices.Compact(ids), true
}

// ahead returns the jobs of a singleton's user and name that run or came first. Arrays have no clear order.
func (c *chains) ahead(job *record.Job) (ids []string, plain bool) {
	for _, other := range c.namesakes[[2]string{job.User, job.Name}] {
		if other.Array != "" {
			return nil, false
		}
		if holding(other) || byName(other.ID, job.ID) < 0 {
			ids = append(ids, other.ID)
		}
	}
	return ids, true
}
