package sim

import (
	"fmt"
	"math"
	"time"

	"dayahead/model"
)

// workload is one class of the scenario's jobs.
type workload struct {
	class    string
	perDay   int
	priority int64
	// recipes is how many different scripts its users keep submitting.
	recipes int
	// sizes are in GPUs. Recipes take them in turn.
	sizes []int
	// hours is the median of a recipe's usual run time at speed 1, and spread the sigma of its logarithm.
	hours, spread float64
	// checkpoint, deadline, rent and crash are shares of the recipes or, for crash, the jobs.
	checkpoint, deadline, rent, crash float64
	// slack is the least and most hours that a deadline leaves over the time limit on an H100.
	slack [2]float64
	gb    float64
	// sharedData says that a recipe's jobs read the same data. Otherwise each brings its own.
	sharedData bool
}

var workloads = []workload{
	{
		class: "training", perDay: 10, priority: 3000, recipes: 40, sizes: []int{256, 128, 256, 512, 256, 384, 256, 128, 256, 512},
		hours: 70, spread: 0.35, checkpoint: 1, crash: 0.05, gb: 22000,
	},
	{
		class: "fine-tuning", perDay: 56, priority: 4000, recipes: 60, sizes: []int{32, 16, 8, 32, 16, 32, 8, 64, 16, 32, 8, 32},
		hours: 4, spread: 0.5, deadline: 1, rent: 1, crash: 0.1, slack: [2]float64{0.5, 2}, gb: 200,
	},
	{
		class: "batch", perDay: 130, priority: 2000, recipes: 120, sizes: []int{16, 32, 8, 64, 16, 32, 8, 16, 64, 32, 128, 16, 8, 32, 64},
		hours: 6, spread: 0.7, checkpoint: 0.6, deadline: 0.55, rent: 0.1, crash: 0.1, slack: [2]float64{2, 10}, gb: 2500,
	},
	{
		class: "experiment", perDay: 600, priority: 1000, recipes: 400,
		sizes: []int{1, 8, 2, 4, 16, 1, 8, 32, 1, 8, 2, 4, 16, 1, 8, 2, 4, 1, 8, 16, 1, 8, 32, 2, 4, 64},
		hours: 11, spread: 1, checkpoint: 0.65, crash: 0.25, gb: 400, sharedData: true,
	},
}

// recipe is a script that one user submits again and again.
type recipe struct {
	Job
	hours, gb float64
	deadline  bool
}

// newRecipe does not depend on the scenario's seed.
func (w *workload) newRecipe(number int) recipe {
	d := newDice(0, "recipe", w.class, number)
	// Steps of the golden ratio spread even a few recipes over the sites by their shares.
	_, at := math.Modf((float64(number) + 0.5) * math.Phi)
	home := fiveSites[0]
	for _, home = range fiveSites {
		if at -= home.demand; at < 0 {
			break
		}
	}
	r := recipe{hours: d.logNormal(w.hours, w.spread), gb: d.logNormal(w.gb, w.spread), deadline: d.chance(w.deadline)}
	r.Class, r.Priority, r.Site, r.Team = w.class, w.priority, home.name, home.team(d)
	r.User, r.Name = fmt.Sprintf("%s-u%d", r.Team, d.IntN(8)), fmt.Sprintf("%s-%c%c", w.class, 'a'+number/26, 'a'+number%26)
	r.GPUs, r.Checkpoint, r.Rent, r.AnySite = w.sizes[number%len(w.sizes)], d.chance(w.checkpoint), d.chance(w.rent), d.chance(0.9)
	r.Limit = roundLimit(r.hours * (1.2 + d.logNormal(1, 0.8)))

	r.GPUMemoryGB = []float64{24, 40, 80, 120}[d.weighted([]float64{25, 29, 44, 2})]
	if home.name == "fra" || home.name == "par" { // They have no larger GPUs.
		r.GPUMemoryGB = min(r.GPUMemoryGB, 80)
	}
	if d.chance(0.55) && home.name != "hel" {
		r.GPUTypes = nvidia
	}
	const perRack = gpusPerNode * nodesPerRack
	if r.GPUs > perRack {
		r.MaxRacks = r.GPUs/perRack + 1
	} else if r.GPUs > gpusPerNode {
		r.MaxRacks = 1
	}
	return r
}

// roundLimit rounds hours up to a figure that a person would write.
func roundLimit(hours float64) time.Duration {
	for _, round := range []int{1, 2, 4, 6, 8, 12, 18} {
		if hours <= float64(round) {
			return time.Duration(round) * time.Hour
		}
	}
	return time.Duration(min(14, math.Ceil(hours/24))) * 24 * time.Hour
}

func (w *workload) addJobs(s *Scenario, days int) {
	recipes := make([]recipe, w.recipes)
	for i := range recipes {
		recipes[i] = w.newRecipe(i)
	}
	for day := range days {
		for i := range w.perDay {
			number := day*w.perDay + i
			d := newDice(s.Seed, "job", w.class, number)
			// Every day has the same mix of sizes.
			size := number % len(w.sizes)
			r := recipes[size+len(w.sizes)*d.IntN((len(recipes)-size-1)/len(w.sizes)+1)]
			job := w.newJob(r, d, fiveSitesEpoch.AddDate(0, 0, day))
			job.ID = fmt.Sprintf("%s-%d", w.class, number+1)
			if job.Data = r.Name; !w.sharedData {
				job.Data = "data-" + job.ID
			}
			s.Datasets[job.Data] = model.Dataset{GB: math.Ceil(r.gb), Sites: []string{job.Site}}
			s.Jobs = append(s.Jobs, job)
		}
	}
}

// byHour weights the hours of the day in which jobs are submitted.
var byHour = []float64{2, 2, 1, 1, 1, 1, 2, 3, 5, 7, 7, 7, 6, 7, 7, 7, 7, 6, 5, 4, 3, 3, 3, 2}

func (w *workload) newJob(r recipe, d dice, midnight time.Time) Job {
	job := r.Job
	job.Submitted = midnight.Add(inSeconds(float64(d.weighted(byHour))+d.Float64()) - time.Second)
	hours := d.logNormal(r.hours, 0.35)
	if d.chance(0.15) { // A one-off, whose name has no past.
		job.Name, hours = fmt.Sprintf("%s-try%d", w.class, d.IntN(1e6)), d.logNormal(r.hours, 0.8)
	}
	if d.chance(w.crash) {
		hours *= math.Pow(100, -d.Float64())
	}
	// A job that would go on past its limit ends a few seconds after it.
	job.Runtime = min(inSeconds(hours), job.Limit+time.Duration(1+d.IntN(30))*time.Second)
	if r.deadline {
		const h100 = 2.2
		job.Deadline = job.Submitted.Add(inSeconds(job.Limit.Hours()/h100 + d.between(w.slack[0], w.slack[1])))
	}
	return job
}
