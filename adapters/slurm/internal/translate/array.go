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

// How many waiting tasks are listed one by one: of all arrays together, and of each at most and at least.
const (
	tasksInAll  = 20_000
	mostTasks   = 1000
	fewestTasks = 20
)

// arrays expands waiting tasks, and keeps count for the throttles.
type arrays struct {
	listed int
	// limit and active are by the array's number.
	limit, active map[string]int
}

func (t *translator) newArrays() *arrays {
	a := &arrays{limit: map[string]int{}, active: map[string]int{}}
	waiting := 0
	for i := range t.Jobs {
		job := &t.Jobs[i]
		if job.Array == "" || ended(job) {
			continue
		}
		if job.Tasks != "" {
			waiting++
		}
		if holding(job) {
			a.active[job.Array]++
		}
		a.limit[job.Array] = max(a.limit[job.Array], job.Throttle)
	}
	a.listed = min(mostTasks, max(fewestTasks, tasksInAll/max(1, waiting)))
	return a
}

// tasks returns a job for each task of a record, and one more for those that are too many to list.
func (a *arrays) tasks(job *record.Job, o model.Observed) []model.Observed {
	if job.Tasks == "" {
		return []model.Observed{o}
	}
	tasks, err := notation.ParseTasks(job.Tasks, a.listed)
	if err != nil || o.Phase != model.PhaseWaiting {
		o.ID.ID = fmt.Sprintf("%s_[%s]", job.Array, excerpt.Of(job.Tasks))
		o.LeftAlone = reasonOf(err)
		return []model.Observed{o}
	}
	a.limit[job.Array] = max(a.limit[job.Array], tasks.Throttle)
	var all []model.Observed
	for _, index := range tasks.First {
		o.ID.ID = fmt.Sprintf("%s_%d", job.Array, index)
		all = append(all, o)
		o.ExpectedStart, o.ExpectedNodes = time.Time{}, nil // Slurm's forecast is for the first
	}
	o.ID.ID = job.Array + "_[rest]"
	switch {
	case tasks.Cut:
		o.LeftAlone = "Slurm cut short the list of the array's tasks; the rest are planned as the first ones start"
	case tasks.More > 0:
		o.LeftAlone = fmt.Sprintf("the array has %d more tasks, which are planned as the first %d start", tasks.More, len(tasks.First))
	default:
		return all
	}
	return append(all, o)
}

// throttle makes a limit of each array's throttle. It leaves alone the waiting tasks that are many
// turns away, in the order of their indices.
func (a *arrays) throttle(jobs []model.Observed) []model.Limit {
	const turns = 20
	var limits []model.Limit
	for i := range jobs {
		o := &jobs[i]
		array, _, _ := strings.Cut(o.ID.ID, "_")
		most, name := a.limit[array], "array "+array
		if most == 0 || o.Phase == model.PhaseEnded {
			continue
		}
		if len(limits) == 0 || limits[len(limits)-1].Name != name {
			limits = append(limits, model.Limit{Name: name, Jobs: most})
		}
		if o.Limits = append(slices.Clip(o.Limits), name); o.Phase != model.PhaseWaiting || o.LeftAlone != "" {
			continue
		}
		if a.active[array]++; a.active[array] > turns*most {
			o.LeftAlone = fmt.Sprintf("its array's throttle (%%%d) lets only %[1]d run at a time, and its turn is far off", most)
		}
	}
	return limits
}
