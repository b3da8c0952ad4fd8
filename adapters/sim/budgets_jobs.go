package sim

import (
	"fmt"
	"time"

	"dayahead/model"
)

const (
	// Debug jobs have a higher priority, as in the debug queue of most sites. Without that, backfill would not reach
	// them in a long queue.
	usualPriority  = 1000
	debugPriority  = 2000
	urgentPriority = 5000

	debugJobsPerUserDay = 2
)

// jobKind is one kind of job in the budgets scenario. Each user has one script of each kind, and keeps submitting it.
type jobKind struct {
	name string
	// share is the kind's part of a team's GPU-hours.
	share float64
	// sizes are the numbers of GPUs from which each script draws one.
	sizes []int
	// hours is the median of a script's usual run time, and spread the sigma of its logarithm.
	hours, spread float64
	// checkpointShare is the share of the scripts that can be paused.
	checkpointShare float64
	// giveUpHours is about how many hours an owner lets a job wait before withdrawing it.
	giveUpHours float64
}

var (
	usualJobKinds = []jobKind{
		{
			name: "experiment", share: 0.08, sizes: []int{1, 1, 2, 2, 4, 4, 8, 8},
			hours: 3, spread: 0.8, checkpointShare: 0.7, giveUpHours: 24,
		},
		{
			name: "sweep", share: 0.04, sizes: []int{1, 2, 2, 4},
			hours: 36, spread: 0.4, checkpointShare: 1, giveUpHours: 24,
		},
		{
			name: "training", share: 0.76, sizes: []int{8, 8, 16, 16, 16, 32, 32, 32, 64, 64},
			hours: 9, spread: 0.6, checkpointShare: 0.9, giveUpHours: 24,
		},
		{
			name: "week", share: 0.12, sizes: []int{8, 16, 16, 32, 64},
			hours: 168, spread: 0.05, checkpointShare: 1, giveUpHours: 48,
		},
	}
	// A light team has no runs of a week, one of which would be more than its share.
	lightJobKinds = []jobKind{
		{
			name: "experiment", share: 0.3, sizes: []int{1, 1, 2, 2, 4, 4, 8, 8},
			hours: 3, spread: 0.8, checkpointShare: 0.7, giveUpHours: 24,
		},
		{
			name: "training", share: 0.7, sizes: []int{8, 8, 16, 16, 32},
			hours: 6, spread: 0.6, checkpointShare: 0.9, giveUpHours: 24,
		},
	}
	squatterJobKinds = []jobKind{
		{name: "session", share: 1, sizes: []int{1, 2, 4, 8, 8}, hours: 72, spread: 0.3, giveUpHours: 24},
	}
)

// teamGenerator generates one team's jobs in the budgets scenario.
type teamGenerator struct {
	budgetTeam
	// share is the team's part of the fleet, from 0 to 1.
	share float64
	// gpuHoursDue has, by kind of job, the GPU-hours that the team has yet to submit. It is negative after a large
	// job. jobs counts the jobs so far.
	gpuHoursDue map[string]float64
	jobs        int
}

// random returns the team's random stream for an entity. The gaming team gets the streams of its twin, and so the
// same jobs. An entity is what the draws are for, named by values such as "debug", 3. The gaming team marks all its
// jobs as urgent, and its twin is an equal team that does not.
func (gen *teamGenerator) random(seed uint64, entity ...any) random {
	name := gen.name
	if name == gamingTeam {
		name = honestTwin
	}
	return newRandom(seed, append(entity, name)...)
}

// submit adds a day's jobs to the scenario: debug jobs, and others that come to about the given GPU-hours.
func (gen *teamGenerator) submit(s *Scenario, day int, gpuHours float64) {
	kinds := usualJobKinds
	switch gen.pattern {
	// A light team asks for less than its share, and so does a scaling one apart from its few huge jobs. A squatting
	// team keeps idle sessions open.
	case light, scaling:
		kinds = lightJobKinds
	case squatting:
		kinds = squatterJobKinds
	case heavy, seasonal:
	}
	for _, kind := range kinds {
		rng := gen.random(s.Seed, "jobs", kind.name, day)
		gen.gpuHoursDue[kind.name] += kind.share * gpuHours
		for {
			job := gen.newJob(kind, rng)
			// A job that is larger than what is due comes with the chance due/size. Later days then submit less.
			size := float64(job.GPUs) * job.Runtime.Hours()
			if gen.gpuHoursDue[kind.name] < size*rng.Float64() {
				break
			}
			gen.gpuHoursDue[kind.name] -= size
			gen.add(s, job, rng, day)
		}
	}
	rng := gen.random(s.Seed, "debug", day)
	for range usersPerTeam * debugJobsPerUserDay {
		user := gen.user(rng.IntN(usersPerTeam))
		gpus := 1 + rng.IntN(2)
		job := Job{
			Priority: debugPriority, Record: model.Record{Name: "debug", User: user, GPUs: gpus, Limit: 15 * time.Minute},
		}
		job.Runtime = min(hoursToDuration(rng.logNormal(4.0/60, 0.8)), job.Limit)
		gen.add(s, job, rng, day)
	}
}

func (gen *teamGenerator) user(number int) string { return fmt.Sprintf("%s-u%d", gen.name, number) }

// newJob draws a user, and one run of that user's script of a kind. The script's size, limit and usual run time are
// the same for every seed.
func (gen *teamGenerator) newJob(kind jobKind, rng random) Job {
	user := rng.IntN(usersPerTeam)
	// The fixed seed of 0 makes the script's draws independent of the scenario's seed.
	script := gen.random(0, "script", kind.name, user)
	hours := script.logNormal(kind.hours, kind.spread)
	gpus := kind.sizes[script.IntN(len(kind.sizes))]
	checkpoint := script.chance(kind.checkpointShare)
	job := Job{Record: model.Record{Name: kind.name, User: gen.user(user), GPUs: gpus, Checkpoint: checkpoint}}
	// The owner asks for at least 1.2 times the usual run time, and at the median for 1.7 times.
	job.Limit = roundLimit(hours * (1.2 + script.logNormal(0.5, 0.6)))
	if job.Checkpoint {
		// Most owners declare the longest minimum run time that they may, and some declare more.
		declaredHours := []int{1, 2, 4, 8, 24}[script.weighted([]float64{1, 2, 2, 4, 1})]
		job.MinRuntime = min(job.Limit, time.Duration(declaredHours)*time.Hour)
	}
	if job.GPUs > gpusPerNode && script.chance(0.2) {
		job.MaxRacks = 2
	}
	hours = rng.logNormal(hours, kind.spread/2)
	if kind.name != "week" && rng.chance(0.1) { // The job crashes early.
		hours *= rng.between(0.01, 0.3)
	}
	job.Runtime = min(hoursToDuration(hours), job.Limit)
	job.Patience = hoursToDuration(kind.giveUpHours * rng.between(0.5, 1.5))
	return job
}

// add gives a job its id, its class and a time of submission on the day, and adds it to the scenario.
func (gen *teamGenerator) add(s *Scenario, job Job, rng random, day int) {
	gen.jobs++
	job.ID = fmt.Sprintf("%s-%s-%d", job.Name, gen.name, gen.jobs)
	job.Team = gen.name
	job.Class = defaultClass
	job.Priority = max(job.Priority, usualPriority)
	hourOfDay := float64(rng.weighted(submissionsByHour)) + rng.Float64()
	// hoursToDuration rounds up, so a second is taken off to stay within the day.
	job.Submitted = scenarioEpoch.AddDate(0, 0, day).Add(hoursToDuration(hourOfDay) - time.Second)
	if gen.name == gamingTeam {
		job.Class = "training"
		job.Priority = urgentPriority
		job.Deadline = job.Submitted.Add(job.Limit + time.Hour)
	}
	s.Jobs = append(s.Jobs, job)
}
