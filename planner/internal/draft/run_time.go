package draft

import (
	"time"

	"dayahead/model"
	"dayahead/planner/internal/forecast"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
	"dayahead/planner/internal/tracking"
)

// runTime forecasts how long a job's present or next run takes in all, at a speed: with the given
// odds it needs no more. It returns false if there is nothing to go by.
func (d *Draft) runTime(speed, odds float64) (time.Duration, bool) {
	limit, ok := observed.Limit(d.Observed)
	if total, learned := d.learnedRunTime(speed, odds); learned {
		if ok {
			total = min(total, limit)
		}
		return total, true
	}
	// Earlier runs count against the limit, unless they show that the job needs more than one.
	if done := times.Scale(d.Observed.Earlier, 1/speed); ok && done > 0 && done < limit {
		return min(limit, max(limit-done, d.maker.CyclePeriod)), true
	}
	return limit, ok
}

// learnedRunTime goes by history, which is only of jobs with GPUs.
func (d *Draft) learnedRunTime(speed, odds float64) (time.Duration, bool) {
	if observed.GPUs(d.Observed) <= 0 || d.Job.ID == d.maker.Assumed.RunsToLimit {
		return 0, false
	}
	after := func(ran time.Duration) (time.Duration, bool) {
		estimate := d.maker.estimate(tracking.ForecastJob(d.Observed, speed, ran), odds)
		return times.Scale(estimate.Quantile, 1/speed), estimate.Basis == forecast.History
	}
	var ran time.Duration
	if d.Observed.Phase == model.PhaseRunning {
		ran = min(d.Now.Sub(d.Started()), 100*times.Year)
	}
	left, learned := after(ran)
	if learned && ran > 0 && left < d.maker.CyclePeriod {
		// A job that has outlasted the forecast for its run gets at least one more cycle.
		if atStart, _ := after(0); ran >= atStart {
			left = d.maker.CyclePeriod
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
		estimate = m.Facts.Forecast.Left(job, odds)
		m.estimates[inquiry{job, odds}] = estimate
	}
	return estimate
}

// timeLeft returns how long from the start of the present slot a running job holds its nodes.
func (d *Draft) timeLeft(speed, odds float64) (time.Duration, bool) {
	total, ok := d.runTime(speed, odds)
	if !ok {
		return time.Duration(d.maker.Config.Policy.Horizon), false
	}
	end := d.Started().Add(total)
	if !end.After(d.Now) {
		// It is about to be ended, which takes no longer where cycles are rare.
		end = d.Now.Add(min(d.maker.CyclePeriod, 6*time.Duration(d.maker.Config.Policy.Slot)))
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
