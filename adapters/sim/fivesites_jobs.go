package sim

import (
	"fmt"
	"math"
	"time"

	"dayahead/model"
)

// nvidia has the types of GPU that a job which needs CUDA accepts.
var nvidia = []string{"A100-40", "A100", "H100", "H200", "B200"}

// jobClass describes one class of jobs in the five-sites scenario.
type jobClass struct {
	// class names the jobs' prices in the policy. perDay is how many jobs are submitted each day, and priority is their
	// base priority.
	class    string
	perDay   int
	priority int64
	// scripts is how many different scripts its users keep submitting.
	scripts int
	// sizes are in GPUs. The scripts take them in turn.
	sizes []int
	// hours is the median of a script's usual run time at speed 1, and spread the sigma of its logarithm.
	hours, spread float64
	// checkpoint, deadline and rent are the shares of scripts that can be paused, have a deadline and may rent. crash
	// is the share of jobs that end early.
	checkpoint, deadline, rent, crash float64
	// minSlack and maxSlack bound the hours that a deadline leaves beyond the job's time limit on an H100.
	minSlack, maxSlack float64
	// gb is the median size of a script's data.
	gb float64
	// sharedData says that a script's jobs all read one dataset. Otherwise each job has its own.
	sharedData bool
}

var fiveSitesClasses = []jobClass{
	{
		class: "training", perDay: 10, priority: 3000, scripts: 40,
		sizes: []int{256, 128, 256, 512, 256, 384, 256, 128, 256, 512},
		hours: 70, spread: 0.35, checkpoint: 1, crash: 0.05, gb: 22000,
	},
	{
		class: "fine-tuning", perDay: 56, priority: 4000, scripts: 60,
		sizes: []int{32, 16, 8, 32, 16, 32, 8, 64, 16, 32, 8, 32},
		hours: 4, spread: 0.5, deadline: 1, rent: 1, crash: 0.1, minSlack: 0.5, maxSlack: 2, gb: 200,
	},
	{
		class: "batch", perDay: 130, priority: 2000, scripts: 120,
		sizes: []int{16, 32, 8, 64, 16, 32, 8, 16, 64, 32, 128, 16, 8, 32, 64},
		hours: 6, spread: 0.7, checkpoint: 0.6, deadline: 0.55, rent: 0.1, crash: 0.1,
		minSlack: 2, maxSlack: 10, gb: 2500,
	},
	{
		class: "experiment", perDay: 600, priority: 1000, scripts: 400,
		sizes: []int{1, 8, 2, 4, 16, 1, 8, 32, 1, 8, 2, 4, 16, 1, 8, 2, 4, 1, 8, 16, 1, 8, 32, 2, 4, 64},
		hours: 11, spread: 1, checkpoint: 0.65, crash: 0.25, gb: 400, sharedData: true,
	},
}

// script is a job that one user submits again and again. hours is its usual run time at speed 1, and gb the size of
// its data.
type script struct {
	Job
	hours, gb float64
	// deadline says that the script's jobs have one.
	deadline bool
}

// newScript draws the class's script of a given number. The result does not depend on the scenario's seed.
func (class *jobClass) newScript(number int) script {
	rng := newRandom(0, "recipe", class.class, number)
	// Steps of the golden ratio spread even a few scripts over the sites in proportion to their demand. at is a point
	// between 0 and 1, and each site has a stretch of that range as long as its share of the demand.
	_, at := math.Modf((float64(number) + 0.5) * math.Phi)
	home := fiveSites[0]
	for _, home = range fiveSites {
		at -= home.jobShare
		if at < 0 {
			break
		}
	}
	sc := script{hours: rng.logNormal(class.hours, class.spread), gb: rng.logNormal(class.gb, class.spread), deadline: rng.chance(class.deadline)}
	sc.Class, sc.Priority = class.class, class.priority
	sc.Site = home.name
	sc.Team = home.team(rng)
	sc.User = fmt.Sprintf("%s-u%d", sc.Team, rng.IntN(8))
	sc.Name = fmt.Sprintf("%s-%c%c", class.class, 'a'+number/26, 'a'+number%26)
	sc.GPUs = class.sizes[number%len(class.sizes)]
	sc.Checkpoint = rng.chance(class.checkpoint)
	sc.Rent = rng.chance(class.rent)
	sc.AnySite = rng.chance(0.9)
	// The owner asks for at least 1.2 times the usual run time, and at the median for 2.2 times.
	sc.Limit = roundLimit(sc.hours * (1.2 + rng.logNormal(1, 0.8)))

	sc.GPUMemoryGB = []float64{24, 40, 80, 120}[rng.weighted([]float64{25, 29, 44, 2})]
	if home.name == "fra" || home.name == "par" { // These sites have no GPUs with more memory.
		sc.GPUMemoryGB = min(sc.GPUMemoryGB, 80)
	}
	if rng.chance(0.55) && home.name != "hel" { // That site has only AMD's GPUs.
		sc.GPUTypes = nvidia
	}
	const perRack = gpusPerNode * nodesPerRack
	if sc.GPUs > perRack {
		sc.MaxRacks = sc.GPUs/perRack + 1
	} else if sc.GPUs > gpusPerNode {
		sc.MaxRacks = 1
	}
	return sc
}

// roundLimit rounds hours up to a time limit that a person would write, of at most 14 days.
func roundLimit(hours float64) time.Duration {
	for _, round := range []int{1, 2, 4, 6, 8, 12, 18} {
		if hours <= float64(round) {
			return time.Duration(round) * time.Hour
		}
	}
	return time.Duration(min(14, math.Ceil(hours/24))) * 24 * time.Hour
}

// addJobs adds the class's jobs, and their datasets, for a number of days.
func (class *jobClass) addJobs(s *Scenario, days int) {
	scripts := make([]script, class.scripts)
	for i := range scripts {
		scripts[i] = class.newScript(i)
	}
	for day := range days {
		for i := range class.perDay {
			number := day*class.perDay + i
			rng := newRandom(s.Seed, "job", class.class, number)
			// The jobs take the sizes in turn, so that every day has the same mix. Each draws one of the scripts of its
			// size: with 10 sizes, those of index 3 are the scripts 3, 13, 23 and so on.
			sizeIndex := number % len(class.sizes)
			sc := scripts[sizeIndex+len(class.sizes)*rng.IntN((len(scripts)-sizeIndex-1)/len(class.sizes)+1)]
			job := class.newJob(sc, rng, scenarioEpoch.AddDate(0, 0, day))
			job.ID = fmt.Sprintf("%s-%d", class.class, number+1)
			job.Data = sc.Name
			if !class.sharedData {
				job.Data = "data-" + job.ID
			}
			s.Datasets[job.Data] = model.Dataset{GB: math.Ceil(sc.gb), Sites: []string{job.Site}}
			s.Jobs = append(s.Jobs, job)
		}
	}
}

// submissionsByHour weights the hours of the day in which jobs are submitted.
var submissionsByHour = []float64{2, 2, 1, 1, 1, 1, 2, 3, 5, 7, 7, 7, 6, 7, 7, 7, 7, 6, 5, 4, 3, 3, 3, 2}

// newJob draws one submission of a script, on the day that begins at midnight.
func (class *jobClass) newJob(sc script, rng random, midnight time.Time) Job {
	job := sc.Job
	// hoursToDuration rounds up, so a second is taken off to stay within the day.
	job.Submitted = midnight.Add(hoursToDuration(float64(rng.weighted(submissionsByHour))+rng.Float64()) - time.Second)
	hours := rng.logNormal(sc.hours, 0.35)
	if rng.chance(0.15) { // The job has a new name, so that the forecast knows no earlier runs of it.
		job.Name = fmt.Sprintf("%s-try%d", class.class, rng.IntN(1e6))
		hours = rng.logNormal(sc.hours, 0.8)
	}
	// A job that crashes ends after 1% to 100% of its run time.
	if rng.chance(class.crash) {
		hours *= math.Pow(100, -rng.Float64())
	}
	// A job that would go on past its limit ends a few seconds after it.
	job.Runtime = min(hoursToDuration(hours), job.Limit+time.Duration(1+rng.IntN(30))*time.Second)
	if sc.deadline {
		const h100Speed = 2.2
		job.Deadline = job.Submitted.Add(hoursToDuration(job.Limit.Hours()/h100Speed + rng.between(class.minSlack, class.maxSlack)))
	}
	return job
}

// team draws one of the site's three teams.
func (s ownSite) team(rng random) string { return fmt.Sprintf("%s-%d", s.name, rng.IntN(3)) }
