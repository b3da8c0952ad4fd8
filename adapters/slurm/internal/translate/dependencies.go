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
	// listed has the ids of the state's jobs that have not ended. tasks has the same ids by the number of their
	// array, and a job outside an array under its own id.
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
	deps := dependencyIndex{
		listed:        map[string]bool{},
		tasks:         map[string][]string{},
		byUserAndName: map[userAndName][]*record.Job{},
	}
	// dependent has the records whose dependency may apply to a job of the state, by id. A task with a record of its
	// own goes by that record, even if it has no dependency. Any other task goes by its array's record.
	dependent := map[string]*record.Job{}
	for i := range t.Jobs {
		if job := &t.Jobs[i]; !hasEnded(job) {
			key := userAndName{job.User, job.Name}
			deps.byUserAndName[key] = append(deps.byUserAndName[key], job)
			if job.Dependency != "" || job.Array != "" {
				dependent[job.ID] = job
			}
		}
	}
	for i := range t.state.Jobs {
		if o := &t.state.Jobs[i]; o.Phase != model.PhaseEnded {
			array, _, _ := strings.Cut(o.ID.ID, "_")
			deps.listed[o.ID.ID] = true
			deps.tasks[array] = append(deps.tasks[array], o.ID.ID)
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
		o.After, known = deps.predecessors(job, task)
		if !known {
			o.LeftAlone = dependencyReason(job)
		}
	}
}

// predecessors returns the ids of the jobs that must end before a job starts. task is the index if the job is a
// task of an array. known is false if the state does not list each of those jobs on its own.
func (deps *dependencyIndex) predecessors(job *record.Job, task string) (ids []string, known bool) {
	for entry := range strings.SplitSeq(strings.ReplaceAll(job.Dependency, "(unfulfilled)", ""), ",") {
		kind, id, _ := strings.Cut(entry, ":")
		array, index, _ := strings.Cut(id, "_")
		switch {
		case kind == "singleton":
			ahead, ordered := deps.singletonPredecessors(job)
			if !ordered {
				return nil, false
			}
			ids = append(ids, ahead...)
		case kind == "aftercorr" && task != "" && !deps.listed[array]:
			// The task waits for its match, the task with the same index in the other array. Slurm keeps the entry
			// until that whole array has ended. So the match has ended, and is dropped, if it is missing while other
			// tasks of its array are listed. The exception is an array with a job "12_[rest]", which stands for tasks
			// that are too many to list.
			match := array + "_" + task
			if deps.listed[match] || len(deps.tasks[array]) == 0 || deps.listed[array+"_[rest]"] {
				ids = append(ids, match)
			}
		case (index == "*" || index == "") && len(deps.tasks[array]) > 0:
			ids = append(ids, deps.tasks[array]...)
		default:
			ids = append(ids, id)
		}
	}
	// An id with a bracket, such as "12_[rest]", stands for several tasks.
	if len(ids) > maxDependencies ||
		slices.ContainsFunc(ids, func(id string) bool { return !deps.listed[id] || strings.Contains(id, "[") }) {
		return nil, false
	}
	slices.SortFunc(ids, compareNames)
	return slices.Compact(ids), true
}

// singletonPredecessors returns the jobs with the same user and name that hold nodes or have a lower id. known is
// false if any job of that user and name is in an array, since arrays have no clear order.
func (deps *dependencyIndex) singletonPredecessors(job *record.Job) (ids []string, known bool) {
	for _, other := range deps.byUserAndName[userAndName{job.User, job.Name}] {
		if other.Array != "" {
			return nil, false
		}
		if holdsNodes(other) || compareNames(other.ID, job.ID) < 0 {
			ids = append(ids, other.ID)
		}
	}
	return ids, true
}
