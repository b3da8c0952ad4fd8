package planner

import (
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/forecast"
)

// year stands for a time with no known end.
const year = 365 * 24 * time.Hour

// runTime forecasts how long a job's present or next run takes in all, at a speed: with the given
// odds it needs no more. It returns false if there is nothing to go by.
func (d *draft) runTime(speed, odds float64) (time.Duration, bool) {
	limit, ok := limitOf(d.observed)
	if total, learned := d.learnedRunTime(speed, odds); learned {
		if ok {
			total = min(total, limit)
		}
		return total, true
	}
	// Earlier runs count against the limit, unless they show that the job needs more than one.
	if done := scale(d.observed.Earlier, 1/speed); ok && done > 0 && done < limit {
		return min(limit, max(limit-done, d.maker.cycle)), true
	}
	return limit, ok
}

// learnedRunTime goes by history, which is only of jobs with GPUs.
func (d *draft) learnedRunTime(speed, odds float64) (time.Duration, bool) {
	if gpusOf(d.observed) <= 0 {
		return 0, false
	}
	after := func(ran time.Duration) (time.Duration, bool) {
		estimate := d.maker.estimate(forecastJob(d.observed, speed, ran), odds)
		return scale(estimate.Quantile, 1/speed), estimate.Basis == forecast.History
	}
	var ran time.Duration
	if d.observed.Phase == model.PhaseRunning {
		ran = min(d.now.Sub(d.started()), 100*year)
	}
	left, learned := after(ran)
	if learned && ran > 0 && left < d.maker.cycle {
		// A job that has outlasted the forecast for its run gets at least one more cycle.
		if atStart, _ := after(0); ran >= atStart {
			left = d.maker.cycle
		}
	}
	return ran + max(left, time.Second), learned
}

// inquiry is a question to the forecast. Jobs from one script ask the same.
type inquiry struct {
	job  forecast.Job
	odds float64
}

func (m *Maker) estimate(job forecast.Job, odds float64) forecast.Estimate {
	estimate, known := m.estimates[inquiry{job, odds}]
	if !known {
		estimate = m.forecast.Left(job, odds)
		m.estimates[inquiry{job, odds}] = estimate
	}
	return estimate
}

func limitOf(o *model.Observed) (time.Duration, bool) {
	set := o.LimitKind == model.LimitSet || o.LimitKind == "" && o.Limit > 0
	return min(o.Limit, year), set
}

// timeLeft returns how long from the start of the present slot a running job holds its nodes.
func (d *draft) timeLeft(speed, odds float64) (time.Duration, bool) {
	total, ok := d.runTime(speed, odds)
	if !ok {
		return time.Duration(d.maker.config.Policy.Horizon), false
	}
	end := d.started().Add(total)
	if !end.After(d.now) {
		// It is about to be ended, which takes no longer where cycles are rare.
		end = d.now.Add(min(d.maker.cycle, 6*time.Duration(d.maker.config.Policy.Slot)))
	}
	return end.Sub(d.maker.slotStart(d.now)), true
}

func (d *draft) started() time.Time {
	if started := d.observed.Started; !started.IsZero() && started.Before(d.now) {
		return started
	}
	return d.now
}

// work turns run time into work. A waiting job's owner must have set a limit that is enough on the
// slowest GPU that it gets at home. It returns false if there is nothing to go by.
func (d *draft) work(speeds speedRange, odds float64) (time.Duration, bool) {
	if d.job.Running != nil {
		left, known := d.timeLeft(speeds.slowest, odds)
		return scale(left, speeds.slowest), known
	}
	if total, known := d.runTime(speeds.slowest, odds); known {
		return scale(total, speeds.slowest), true
	}
	return scale(time.Duration(d.maker.config.Policy.Horizon), speeds.fastest), false
}

func (d *draft) setWork(speeds speedRange) {
	job := &d.job
	if limit, ok := limitOf(d.observed); ok {
		job.Limit = model.Duration(limit)
	} else if d.observed.LimitKind == model.LimitUnlimited {
		job.Limit = model.Duration(year)
	}
	work, known := d.work(speeds, forecast.Cautious)
	if job.Work = model.Duration(work); !known && job.Running != nil && !job.Checkpoint {
		// Nothing can be known or done about its end, so it adds no cost.
		job.Weight, job.Deadline = new(float64), time.Time{}
	}
	if !job.Deadline.IsZero() {
		// The threshold is no money, so the many pauses that a large job takes must not outweigh its deadline.
		job.Stake = d.maker.config.PauseThreshold * float64(job.GPUs()-1) / 2
		d.setMargin(speeds)
		d.keepHope(speeds, known)
	}
	d.setSpread(speeds, work)
	d.barSlowGPUs(speeds)
}

// nearlySure are the odds to go by where a run that takes longer does harm.
const nearlySure = 0.99

// barSlowGPUs keeps a job off GPUs that are slower than those its time limit is meant for, unless it is
// nearly sure to end within the limit there too. The scheduler would kill it otherwise.
func (d *draft) barSlowGPUs(speeds speedRange) {
	job := &d.job
	slower := func(p reachedPool) bool { return p.gpu.Speed < speeds.slowest }
	if job.Limit == 0 || job.Running != nil && !job.Checkpoint || !slices.ContainsFunc(d.reach.pools, slower) {
		return
	}
	most, _ := d.work(speeds, nearlySure)
	types, barred := []string{}, false
	for _, p := range d.reach.pools {
		switch {
		case job.GPUTypes != nil && !slices.Contains(job.GPUTypes, p.GPUType) || slices.Contains(types, p.GPUType):
		case slower(p) && most > scale(time.Duration(job.Limit), p.gpu.Speed):
			barred = true
		default:
			types = append(types, p.GPUType)
		}
	}
	if barred {
		job.GPUTypes = types
	}
}

// setSpread gives the quantiles that ranges are made from. Without history, a job is as likely to end
// at any time up to its limit as at any other.
func (d *draft) setSpread(speeds speedRange, cautious time.Duration) {
	const low, high = 0.1, 0.9
	least, _ := d.work(speeds, low)
	most, _ := d.work(speeds, high)
	if _, learned := d.learnedRunTime(speeds.slowest, low); !learned {
		least = scale(cautious, low)
	}
	d.job.Spread = &model.Spread{Least: model.Duration(least), Most: model.Duration(most)}
}

// setMargin has a job end before its deadline by what its forecast may fall short, by two slots, and
// by a share of its run. That share grows with its size, as does the time it takes to find room again.
func (d *draft) setMargin(speeds speedRange) {
	const sharePerDoubling = 0.08
	work := time.Duration(d.job.Work)
	most, _ := d.work(speeds, nearlySure)
	share := sharePerDoubling * math.Log2(float64(2*d.job.GPUs()))
	d.job.DeadlineMargin = 2*d.maker.config.Policy.Slot + model.Duration(scale(max(0, most-work), 1/speeds.slowest)+scale(work, share/speeds.fastest))
	// The scheduler cancels a waiting job by its limit, however short its forecast.
	if limit, ok := limitOf(d.observed); ok && d.job.Running == nil && !d.observed.Deadline.IsZero() {
		unused := limit - scale(work, 1/speeds.fastest) - d.observed.Deadline.Sub(d.job.Deadline)
		d.job.DeadlineMargin = max(d.job.DeadlineMargin, 2*d.maker.config.Policy.Slot+model.Duration(unused.Truncate(time.Second)))
	}
}

// keepHope shortens a forecast that misses the deadline while the job has a fair chance, or nothing is known.
// Otherwise the plan would count the deadline as lost, and give the job's GPUs to others.
func (d *draft) keepHope(speeds speedRange, known bool) {
	const fairChance = 0.2
	policy := &d.maker.config.Policy
	left := d.job.Deadline.Sub(d.maker.slotStart(d.now)).Truncate(time.Duration(policy.Slot))
	if d.job.Running == nil {
		// Room takes a pause, or with nothing to go by the start of rented nodes too.
		wait := policy.Pause.Checkpoint
		for _, p := range d.reach.pools {
			if p.Rent != nil && !known {
				wait = max(wait, p.Rent.LeadTime+policy.Slot)
			}
		}
		left -= time.Duration(wait)
	}
	if fits := scale(left, speeds.fastest); fits > 0 && fits < time.Duration(d.job.Work) {
		if least, _ := d.work(speeds, fairChance); least < fits || !known {
			d.job.Work = model.Duration(fits)
		}
	}
}

// scale rounds down to seconds, so that dividing again never gives more than there was.
func scale(d time.Duration, factor float64) time.Duration {
	return time.Duration(math.Floor(min(d.Seconds()*factor+1e-9, 100*year.Seconds()))) * time.Second
}
