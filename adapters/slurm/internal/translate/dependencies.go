package translate

import (
	"regexp"
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// plainDependency matches the dependencies that the plan can model: a list of jobs that must all end, such as
// "afterok:12,afterany:13_*". It has no "?" for alternatives, no delay, and no entry that has failed.
var plainDependency = regexp.MustCompile(`^((after(ok|any|corr):\d+(_(\d+|\*))?|singleton)(\(unfulfilled\))?(,|$))+$`)

// dependencyReason returns the reason for leaving a job alone because of its dependency.
func dependencyReason(job *record.Job) string { return "it waits on a dependency: " + job.Dependency }

// dependencyIndex finds the jobs that dependencies name.
type dependencyIndex struct {
	// listed has the ids of the state's jobs that have not ended. tasks has the same by array.
	listed map[string]bool
	tasks  map[string][]string
	// byUserAndName has the records that have not ended, for singleton dependencies.
	byUserAndName map[userAndName][]*record.Job
}

// userAndName is what jobs must share to wait for each other under --dependency=singleton.
type userAndName struct{ user, name string }

// linkDependencies sets each waiting job's After to the jobs that must end first. A job that waits on one that the
// state does not show is left alone.
func (t *translator) linkDependencies() {
	c := dependencyIndex{
		listed:        map[string]bool{},
		tasks:         map[string][]string{},
		byUserAndName: map[userAndName][]*record.Job{},
	}
	// A task that has its own record goes by that, even if it has no dependency. Any other task goes by its
	// array's.
	dependent := map[string]*record.Job{}
	for i := range t.Jobs {
		if job := &t.Jobs[i]; !hasEnded(job) {
			key := userAndName{job.User, job.Name}
			c.byUserAndName[key] = append(c.byUserAndName[key], job)
			if job.Dependency != "" || job.Array != "" {
				dependent[job.ID] = job
			}
		}
	}
	for i := range t.state.Jobs {
		if o := &t.state.Jobs[i]; o.Phase != model.PhaseEnded {
			array, _, _ := strings.Cut(o.ID.ID, "_")
			c.listed[o.ID.ID] = true
			c.tasks[array] = append(c.tasks[array], o.ID.ID)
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
		o.After, known = c.predecessors(job, task)
		if !known {
			o.LeftAlone = dependencyReason(job)
		}
	}
}

// predecessors returns the ids of the jobs that must end before a job starts. task is the index if the job is a
// task of an array. known is false if the state does not list each of those jobs on its own.
func (c *dependencyIndex) predecessors(job *record.Job, task string) (ids []string, known bool) {
	for entry := range strings.SplitSeq(strings.ReplaceAll(job.Dependency, "(unfulfilled)", ""), ",") {
		kind, id, _ := strings.Cut(entry, ":")
		array, index, _ := strings.Cut(id, "_")
		switch {
		case kind == "singleton":
			ahead, ordered := c.singletonPredecessors(job)
			if !ordered {
				return nil, false
			}
			ids = append(ids, ahead...)
		case kind == "aftercorr" && task != "" && !c.listed[array]:
			// The task waits for the task with the same index in the other array. Slurm keeps the entry until that whole
			// array has ended, so a match that is not listed beside other tasks has ended already, unless it is among the
			// unlisted rest.
			match := array + "_" + task
			if c.listed[match] || len(c.tasks[array]) == 0 || c.listed[array+"_[rest]"] {
				ids = append(ids, match)
			}
		case (index == "*" || index == "") && len(c.tasks[array]) > 0:
			ids = append(ids, c.tasks[array]...)
		default:
			ids = append(ids, id)
		}
	}
	if len(ids) > maxDependencies ||
		slices.ContainsFunc(ids, func(id string) bool { return !c.listed[id] || strings.Contains(id, "[") }) {
		return nil, false
	}
	slices.SortFunc(ids, compareNames)
	return slices.Compact(ids), true
}

// singletonPredecessors returns the jobs with the same user and name that hold nodes or have a lower id. known is
// false if one with that name is an array, since arrays have no clear order.
func (c *dependencyIndex) singletonPredecessors(job *record.Job) (ids []string, known bool) {
	for _, other := range c.byUserAndName[userAndName{job.User, job.Name}] {
		if other.Array != "" {
			return nil, false
		}
		if holdsNodes(other) || compareNames(other.ID, job.ID) < 0 {
			ids = append(ids, other.ID)
		}
	}
	return ids, true
}
