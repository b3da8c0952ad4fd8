package draft

import (
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/forecast"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/reach"
	"dayahead/planner/internal/times"
)

// work turns run time into work. A waiting job's owner must have set a limit that is enough on the
// slowest GPU that it gets at home. It returns false if there is nothing to go by.
func (d *Draft) work(speeds SpeedRange, odds float64) (time.Duration, bool) {
	if d.Job.Running != nil {
		left, known := d.timeLeft(speeds.Slowest, odds)
		return times.Scale(left, speeds.Slowest), known
	}
	if total, known := d.runTime(speeds.Slowest, odds); known {
		return times.Scale(total, speeds.Slowest), true
	}
	return times.Scale(time.Duration(d.maker.Config.Policy.Horizon), speeds.Fastest), false
}

func (d *Draft) setWork(speeds SpeedRange) {
	job := &d.Job
	if limit, ok := observed.Limit(d.Observed); ok {
		job.Limit = model.Duration(limit)
	} else if d.Observed.LimitKind == model.LimitUnlimited {
		job.Limit = model.Duration(times.Year)
	}
	work, known := d.work(speeds, forecast.Cautious)
	if job.Work = model.Duration(work); !known && job.Running != nil && !job.Checkpoint {
		// Nothing can be known or done about its end, so it adds no cost.
		job.Weight, job.Deadline = new(float64), time.Time{}
	}
	if !job.Deadline.IsZero() {
		// The threshold is no money, so the many pauses that a large job takes must not outweigh its deadline.
		job.Stake = d.maker.Config.PauseThreshold * float64(job.GPUs()-1) / 2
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
func (d *Draft) barSlowGPUs(speeds SpeedRange) {
	job := &d.Job
	slower := func(p reach.Pool) bool { return p.GPU.Speed < speeds.Slowest }
	if job.Limit == 0 || job.Running != nil && !job.Checkpoint || !slices.ContainsFunc(d.Reach.Pools, slower) {
		return
	}
	most, _ := d.work(speeds, nearlySure)
	types, barred := []string{}, false
	for _, p := range d.Reach.Pools {
		switch {
		case job.GPUTypes != nil && !slices.Contains(job.GPUTypes, p.GPUType) || slices.Contains(types, p.GPUType):
		case slower(p) && most > times.Scale(time.Duration(job.Limit), p.GPU.Speed):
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
func (d *Draft) setSpread(speeds SpeedRange, cautious time.Duration) {
	const low, high = 0.1, 0.9
	least, _ := d.work(speeds, low)
	most, _ := d.work(speeds, high)
	if _, learned := d.learnedRunTime(speeds.Slowest, low); !learned {
		least = times.Scale(cautious, low)
	}
	d.Job.Spread = &model.Spread{Least: model.Duration(least), Most: model.Duration(most)}
}

// setMargin has a job end before its deadline by what its forecast may fall short, by two slots, and
// by a share of its run. That share grows with its size, as does the time it takes to find room again.
func (d *Draft) setMargin(speeds SpeedRange) {
	const sharePerDoubling = 0.08
	work := time.Duration(d.Job.Work)
	most, _ := d.work(speeds, nearlySure)
	share := sharePerDoubling * math.Log2(float64(2*d.Job.GPUs()))
	d.Job.DeadlineMargin = 2*d.maker.Config.Policy.Slot + model.Duration(times.Scale(max(0, most-work), 1/speeds.Slowest)+times.Scale(work, share/speeds.Fastest))
	// The scheduler cancels a waiting job by its limit, however short its forecast.
	if limit, ok := observed.Limit(d.Observed); ok && d.Job.Running == nil && !d.Observed.Deadline.IsZero() {
		unused := limit - times.Scale(work, 1/speeds.Fastest) - d.Observed.Deadline.Sub(d.Job.Deadline)
		d.Job.DeadlineMargin = max(d.Job.DeadlineMargin, 2*d.maker.Config.Policy.Slot+model.Duration(unused.Truncate(time.Second)))
	}
}

// keepHope shortens a forecast that misses the deadline while the job has a fair chance, or nothing is known.
// Otherwise the plan would count the deadline as lost, and give the job's GPUs to others.
func (d *Draft) keepHope(speeds SpeedRange, known bool) {
	const fairChance = 0.2
	policy := &d.maker.Config.Policy
	left := d.Job.Deadline.Sub(d.maker.Fleet.SlotStart(d.Now)).Truncate(time.Duration(policy.Slot))
	if d.Job.Running == nil {
		// Room takes a pause, or with nothing to go by the start of rented nodes too.
		wait := policy.Pause.Checkpoint
		for _, p := range d.Reach.Pools {
			if p.Rent != nil && !known {
				wait = max(wait, p.Rent.LeadTime+policy.Slot)
			}
		}
		left -= time.Duration(wait)
	}
	if fits := times.Scale(left, speeds.Fastest); fits > 0 && fits < time.Duration(d.Job.Work) {
		if least, _ := d.work(speeds, fairChance); least < fits || !known {
			d.Job.Work = model.Duration(fits)
		}
	}
}
