package draft

import (
	"slices"
	"time"

	"dayahead/internal/forecast"
	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/reach"
	"dayahead/planner/internal/times"
)

// forecastWork forecasts the work that the job has left at a quantile, as time at speed 1. A waiting job's run time is taken to be
// for speeds.Slowest, since its owner must have set a limit that is enough on the slowest GPUs of its home. If the job has
// neither history nor a limit, it returns enough to fill the horizon, and false.
func (d *Draft) forecastWork(speeds SpeedRange, quantile float64) (time.Duration, bool) {
	if d.Job.Running != nil {
		left, hasForecast := d.timeLeft(speeds.Slowest, quantile)
		return times.Scale(left, speeds.Slowest), hasForecast
	}
	if total, hasForecast := d.runTime(speeds.Slowest, quantile); hasForecast {
		return times.Scale(total, speeds.Slowest), true
	}
	return times.Scale(time.Duration(d.maker.Config.Policy.Horizon), speeds.Fastest), false
}

// setWork sets the job's time limit and its work, and all that depends on the forecast: the stake and margin of a deadline,
// the spread of the work, and the GPU types that are fast enough.
func (d *Draft) setWork(speeds SpeedRange) {
	job := &d.Job
	if limit, ok := observed.Limit(d.Observed); ok {
		job.Limit = model.Duration(limit)
	} else if d.Observed.LimitKind == model.LimitUnlimited {
		// A Limit of 0 would say that the limit is not known.
		job.Limit = model.Duration(times.Year)
	}
	work, hasForecast := d.forecastWork(speeds, forecast.PlanningQuantile)
	job.Work = model.Duration(work)
	if !hasForecast && job.Running != nil && !job.Checkpoint {
		// The job's end is unknown and it cannot be paused, so it should add no cost to any plan.
		job.Weight = new(float64) // A weight of 0.
		job.Deadline = time.Time{}
	}
	if !job.Deadline.IsZero() {
		// Making room for a large job may take many pauses, each of which must gain the thresholds. Those are no real cost,
		// so the stake keeps their sum from outweighing the deadline. It allows for paused jobs of two GPUs each.
		config := d.maker.Config
		job.Stake = (config.PauseThreshold/2 + config.PauseThresholdPerGPU) * float64(job.GPUs()-1)
		d.setDeadlineMargin(speeds)
		if !hasForecast {
			d.assumeItMeetsDeadline(speeds)
		}
	}
	d.setSpread(speeds, work)
	d.excludeSlowGPUs(speeds)
}

// excludeSlowGPUs keeps a job off GPUs that are slower than those that its time limit was chosen for, unless the job is
// nearly sure to end within the limit there too. Otherwise the scheduler would kill it at the limit.
func (d *Draft) excludeSlowGPUs(speeds SpeedRange) {
	job := &d.Job
	slower := func(p reach.Pool) bool { return p.GPU.Speed < speeds.Slowest }
	if job.Limit == 0 || job.Running != nil && !job.Checkpoint || !slices.ContainsFunc(d.Reach.Pools, slower) {
		return
	}
	most, _ := d.forecastWork(speeds, safeQuantile)
	types := []string{}
	anyExcluded := false
	for _, p := range d.Reach.Pools {
		switch {
		// Skip a type that the job does not take, or that is listed already.
		case job.GPUTypes != nil && !slices.Contains(job.GPUTypes, p.GPUType) || slices.Contains(types, p.GPUType):
		case slower(p) && most > times.Scale(time.Duration(job.Limit), p.GPU.Speed):
			anyExcluded = true
		default:
			types = append(types, p.GPUType)
		}
	}
	if anyExcluded {
		job.GPUTypes = types
	}
}

// setSpread sets a low and a high forecast of the job's work, from which the ranges around planned times are made. Without
// history, the job is taken to be equally likely to end at any time up to plannedWork.
func (d *Draft) setSpread(speeds SpeedRange, plannedWork time.Duration) {
	least, _ := d.forecastWork(speeds, lowQuantile)
	most, _ := d.forecastWork(speeds, highQuantile)
	if _, learned := d.learnedRunTime(speeds.Slowest, lowQuantile); !learned {
		least = times.Scale(plannedWork, lowQuantile)
	}
	d.Job.Spread = &model.Spread{Least: model.Duration(least), Most: model.Duration(most)}
}
