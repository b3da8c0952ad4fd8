package draft

import (
	"time"

	"dayahead/internal/forecast"
	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
)

// runTime forecasts the whole length of the job's present or next run on GPUs of a speed, at a quantile. It goes by the
// history of similar jobs if there is any, and otherwise by the time limit. It returns false if there is neither.
func (d *Draft) runTime(speed, quantile float64) (time.Duration, bool) {
	limit, hasLimit := observed.Limit(d.Observed)
	if total, learned := d.learnedRunTime(speed, quantile); learned {
		if hasLimit {
			total = min(total, limit)
		}
		return total, true
	}
	// Without history, assume that all the job's runs together take one time limit: after 3 hours of a 10-hour limit, 7 are
	// left. If the earlier runs have already taken longer than that, assume a whole limit again.
	// Earlier is the work of those runs, and CyclePeriod the time from one cycle to the next.
	done := times.Scale(d.Observed.Earlier, 1/speed)
	if hasLimit && done > 0 && done < limit {
		return min(limit, max(limit-done, d.maker.CyclePeriod)), true
	}
	return limit, hasLimit
}

// learnedRunTime is like runTime, but goes by history alone. It returns false if the forecast has none for the job, as is
// always so for a job without GPUs. It also does for the new job of a what-if, which is taken to run for its whole limit.
func (d *Draft) learnedRunTime(speed, quantile float64) (time.Duration, bool) {
	if observed.GPUs(d.Observed) <= 0 || d.Job.ID == d.maker.Assumed.NewJob {
		return 0, false
	}
	leftAfter := func(ran time.Duration) (time.Duration, bool) {
		estimate := d.maker.estimate(forecast.JobOf(d.Observed, speed, ran), quantile)
		return times.Scale(estimate.Quantile, 1/speed), estimate.Basis == forecast.History
	}
	var ran time.Duration
	if d.Observed.Phase == model.PhaseRunning {
		ran = min(d.Now.Sub(d.Started()), 100*times.Year)
	}
	left, learned := leftAfter(ran)
	if learned && ran > 0 && left < d.maker.CyclePeriod {
		// A job that has outlasted the forecast for its run gets at least one more cycle.
		if atStart, _ := leftAfter(0); ran >= atStart {
			left = d.maker.CyclePeriod
		}
	}
	return ran + max(left, time.Second), learned
}

// forecastQuery is the key of the cache of forecasts. Jobs that were submitted by one script often have the same key.
type forecastQuery struct {
	job      forecast.Job
	quantile float64
}

// estimate returns the forecast of the work that a job has left, from the cache if possible.
func (m *Maker) estimate(job forecast.Job, quantile float64) forecast.Estimate {
	estimate, known := m.estimates[forecastQuery{job, quantile}]
	if !known {
		estimate = m.Facts.Forecast.Left(job, quantile)
		m.estimates[forecastQuery{job, quantile}] = estimate
	}
	return estimate
}

// timeLeft returns how long a running job is expected to hold its nodes, counted from the start of the present slot. If the
// job has neither history nor a time limit, timeLeft returns the horizon and false.
func (d *Draft) timeLeft(speed, quantile float64) (time.Duration, bool) {
	total, ok := d.runTime(speed, quantile)
	if !ok {
		return time.Duration(d.maker.Config.Policy.Horizon), false
	}
	end := d.Started().Add(total)
	if !end.After(d.Now) {
		// The job is past its expected end, so its scheduler is about to end it.
		end = d.Now.Add(min(d.maker.CyclePeriod, overdueSlots*time.Duration(d.maker.Config.Policy.Slot)))
	}
	return end.Sub(d.maker.Fleet.SlotStart(d.Now)), true
}

// Started returns when the job's present run began, or now if that is not known.
func (d *Draft) Started() time.Time {
	if started := d.Observed.Started; !started.IsZero() && started.Before(d.Now) {
		return started
	}
	return d.Now
}
