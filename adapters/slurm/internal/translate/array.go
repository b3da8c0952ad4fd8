package translate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/excerpt"
	"dayahead/model"
)

// arrayExpander lists the waiting tasks of arrays as jobs, and makes caps of the arrays' throttles. A throttle is the
// %4 in --array=1-100%4.
type arrayExpander struct {
	// tasksPerArray is how many waiting tasks of each array are listed.
	tasksPerArray int
	// throttles has how many tasks may run at once, by the array's number. Zero means any number.
	throttles map[string]int
	// active counts, by the array's number, the tasks that hold nodes. throttleCaps adds each waiting task as it reaches it.
	active map[string]int
}

// newArrayExpander counts each array's running tasks, and decides how many waiting tasks of each to list.
func (t *translator) newArrayExpander() *arrayExpander {
	a := &arrayExpander{throttles: map[string]int{}, active: map[string]int{}}
	waitingArrays := 0
	for i := range t.Jobs {
		job := &t.Jobs[i]
		if job.Array == "" || hasEnded(job) {
			continue
		}
		if job.Tasks != "" {
			waitingArrays++
		}
		if holdsNodes(job) {
			a.active[job.Array]++
		}
		a.throttles[job.Array] = max(a.throttles[job.Array], job.Throttle)
	}
	a.tasksPerArray = min(maxTasksPerArray, max(minTasksPerArray, maxTasksInAll/max(1, waitingArrays)))
	// Very many arrays get fewer than minTasksPerArray, so that their tasks leave room for other jobs.
	a.tasksPerArray = min(a.tasksPerArray, max(1, maxJobs/2/max(1, waitingArrays)))
	return a
}

// expand returns a copy of o for each waiting task of a record, with an id such as 12_3. o is the record as the state
// would show it. The tasks that are too many to list become one more job, 12_[rest], which is left alone.
func (a *arrayExpander) expand(job *record.Job, o model.Observed) []model.Observed {
	// The record is of a single task already.
	if job.Tasks == "" {
		return []model.Observed{o}
	}
	tasks, err := notation.ParseTasks(job.Tasks, a.tasksPerArray)
	// The record stays one job in two cases. If its tasks cannot be read, it is left alone for that reason. If it no
	// longer waits, as after a cancellation, err is nil and the reason is empty.
	if err != nil || o.Phase != model.PhaseWaiting {
		o.ID.ID = fmt.Sprintf("%s_[%s]", job.Array, excerpt.Of(job.Tasks))
		o.LeftAlone = reasonOf(err)
		return []model.Observed{o}
	}
	a.throttles[job.Array] = max(a.throttles[job.Array], tasks.Throttle)
	var all []model.Observed
	for _, index := range tasks.First {
		o.ID.ID = fmt.Sprintf("%s_%d", job.Array, index)
		all = append(all, o)
		o.ExpectedStart = time.Time{}
		o.ExpectedNodes = nil // Slurm's forecast is only for the first task.
	}
	o.ID.ID = job.Array + "_[rest]"
	switch {
	case tasks.Cut:
		o.LeftAlone = "Slurm cut short the list of the array's tasks; the rest are planned as the first ones start"
	case tasks.More > 0:
		o.LeftAlone = fmt.Sprintf("the array has %d more tasks, which are planned as the first %d start",
			tasks.More, len(tasks.First))
	default:
		return all
	}
	return append(all, o)
}

// throttleCaps returns a cap for each array that has a throttle, and adds its name to the tasks. It leaves alone
// the waiting tasks beyond maxThrottleRounds times the throttle. The jobs must be in the order of their ids.
func (a *arrayExpander) throttleCaps(jobs []model.Observed) []model.Limit {
	var limits []model.Limit
	for i := range jobs {
		o := &jobs[i]
		array, _, _ := strings.Cut(o.ID.ID, "_")
		throttle := a.throttles[array]
		name := "array " + array
		if throttle == 0 || o.Phase == model.PhaseEnded {
			continue
		}
		if len(limits) == 0 || limits[len(limits)-1].Name != name {
			limits = append(limits, model.Limit{Name: name, Jobs: throttle})
		}
		o.Limits = append(slices.Clip(o.Limits), name)
		if o.Phase != model.PhaseWaiting || o.LeftAlone != "" {
			continue
		}
		a.active[array]++
		if a.active[array] > maxThrottleRounds*throttle {
			o.LeftAlone = fmt.Sprintf("its array's throttle (%%%d) lets only %[1]d run at a time, and its turn is far off",
				throttle)
		}
	}
	return limits
}
