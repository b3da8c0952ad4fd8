package sim

import (
	"fmt"
	"time"

	"dayahead/model"
)

const (
	// Debug jobs have a queue of their own, as at most sites. Without it, backfill would not reach them in a long queue.
	usualPriority, debugPriority, urgentPriority = 1000, 2000, 5000
	debugsPerUserDay                             = 2
)

// habit is one kind of job in the budgets scenario. Each user has a script for it, and keeps submitting that.
type habit struct {
	name string
	// share is its part of a team's GPU-hours.
	share float64
	sizes []int
	// hours is the median of a script's usual run time, and spread the sigma of its logarithm.
	hours, spread float64
	// checkpoint is the share of the scripts that can be paused.
	checkpoint float64
	// patience is about how many hours an owner lets a job wait.
	patience float64
}

var (
	habits = []habit{
		{name: "experiment", share: 0.08, sizes: []int{1, 1, 2, 2, 4, 4, 8, 8}, hours: 3, spread: 0.8, checkpoint: 0.7, patience: 24},
		{name: "sweep", share: 0.04, sizes: []int{1, 2, 2, 4}, hours: 36, spread: 0.4, checkpoint: 1, patience: 24},
		{name: "training", share: 0.76, sizes: []int{8, 8, 16, 16, 16, 32, 32, 32, 64, 64}, hours: 9, spread: 0.6, checkpoint: 0.9, patience: 24},
		{name: "week", share: 0.12, sizes: []int{8, 16, 16, 32, 64}, hours: 168, spread: 0.05, checkpoint: 1, patience: 48},
	}
	// A light team has no runs of a week, one of which would be more than its share.
	lightHabits = []habit{
		{name: "experiment", share: 0.3, sizes: []int{1, 1, 2, 2, 4, 4, 8, 8}, hours: 3, spread: 0.8, checkpoint: 0.7, patience: 24},
		{name: "training", share: 0.7, sizes: []int{8, 8, 16, 16, 32}, hours: 6, spread: 0.6, checkpoint: 0.9, patience: 24},
	}
	squattersHabits = []habit{{name: "session", share: 1, sizes: []int{1, 2, 4, 8, 8}, hours: 72, spread: 0.3, patience: 24}}
)

// demander submits one team's jobs.
type demander struct {
	budgetTeam
	share float64
	// owing is, by habit, the GPU-hours that it has yet to ask for. jobs counts those that it has submitted.
	owing map[string]float64
	jobs  int
}

// dice gives the gaming team the draws of its twin.
func (t *demander) dice(seed uint64, entity ...any) dice {
	name := t.name
	if name == gamingTeam {
		name = honestTwin
	}
	return newDice(seed, append(entity, name)...)
}

// submit adds a day's jobs, which come to about so many GPU-hours.
func (t *demander) submit(s *Scenario, day int, gpuHours float64) {
	own := habits
	switch t.temper {
	case light, scaling:
		own = lightHabits
	case squatting:
		own = squattersHabits
	case heavy, seasonal:
	}
	for _, h := range own {
		d := t.dice(s.Seed, "jobs", h.name, day)
		for t.owing[h.name] += h.share * gpuHours; ; {
			job := t.newJob(h, d)
			// A job that is larger than what is owing comes by chance, and is paid off later.
			size := float64(job.GPUs) * job.Runtime.Hours()
			if t.owing[h.name] < size*d.Float64() {
				break
			}
			t.owing[h.name] -= size
			t.add(s, job, d, day)
		}
	}
	d := t.dice(s.Seed, "debug", day)
	for range usersPerTeam * debugsPerUserDay {
		job := Job{Priority: debugPriority, Record: model.Record{Name: "debug", User: t.user(d.IntN(usersPerTeam)), GPUs: 1 + d.IntN(2), Limit: 15 * time.Minute}}
		job.Runtime = min(inSeconds(d.logNormal(4.0/60, 0.8)), job.Limit)
		t.add(s, job, d, day)
	}
}

func (t *demander) user(number int) string { return fmt.Sprintf("%s-u%d", t.name, number) }

func (t *demander) newJob(h habit, d dice) Job {
	user := d.IntN(usersPerTeam)
	script := t.dice(0, "script", h.name, user)
	hours := script.logNormal(h.hours, h.spread)
	job := Job{Record: model.Record{Name: h.name, User: t.user(user), GPUs: h.sizes[script.IntN(len(h.sizes))], Checkpoint: script.chance(h.checkpoint)}}
	job.Limit = roundLimit(hours * (1.2 + script.logNormal(0.5, 0.6)))
	if job.Checkpoint {
		// Most owners declare as much as they may, and some more.
		job.MinRuntime = min(job.Limit, time.Duration([]int{1, 2, 4, 8, 24}[script.weighted([]float64{1, 2, 2, 4, 1})])*time.Hour)
	}
	if job.GPUs > gpusPerNode && script.chance(0.2) {
		job.MaxRacks = 2
	}
	if hours = d.logNormal(hours, h.spread/2); h.name != "week" && d.chance(0.1) { // It crashes early.
		hours *= d.between(0.01, 0.3)
	}
	job.Runtime, job.Patience = min(inSeconds(hours), job.Limit), inSeconds(h.patience*d.between(0.5, 1.5))
	return job
}

func (t *demander) add(s *Scenario, job Job, d dice, day int) {
	t.jobs++
	job.ID, job.Team, job.Class, job.Priority = fmt.Sprintf("%s-%s-%d", job.Name, t.name, t.jobs), t.name, defaultClass, max(job.Priority, usualPriority)
	job.Submitted = fiveSitesEpoch.AddDate(0, 0, day).Add(inSeconds(float64(d.weighted(byHour))+d.Float64()) - time.Second)
	if t.name == gamingTeam {
		job.Class, job.Priority, job.Deadline = "training", urgentPriority, job.Submitted.Add(job.Limit+time.Hour)
	}
	s.Jobs = append(s.Jobs, job)
}
