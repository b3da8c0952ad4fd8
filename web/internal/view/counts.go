package view

import (
	"slices"
	"time"
)

// Counts counts jobs, by the plan or under the scheduler alone.
type Counts struct {
	Running int `json:"running"`
	Waiting int `json:"waiting"`
	// Deferred counts the jobs that need a start, and have none inside the horizon.
	Deferred  int `json:"deferred"`
	Deadlines int `json:"deadlines"`
	Late      int `json:"late"`
	Paused    int `json:"paused"`
	Rented    int `json:"rented"`
}

// count counts the jobs that have not ended: by the plan, and under the scheduler alone.
func (t *Timeline) count(f *fleet) (plan, alone Counts) {
	jobs := slices.Concat(t.Jobs, t.NewJobs)
	for i := range jobs {
		j := &jobs[i]
		if j.Since == Ended {
			continue
		}
		runs := j.Since == Started || j.Running != nil && j.Since != Requeued
		for _, both := range []*Counts{&plan, &alone} {
			countIf(&both.Running, runs)
			countIf(&both.Waiting, !runs)
			countIf(&both.Deadlines, !j.Deadline.IsZero())
		}
		countIf(&plan.Deferred, j.Since == "" && j.Deferred())
		countIf(&plan.Late, j.Late)
		countIf(&plan.Paused, !j.Pause.IsZero() || !j.Stop.IsZero())
		countIf(&plan.Rented, j.Rented)

		start := j.startAlone()
		countIf(&alone.Deferred, !runs && (start.IsZero() || !start.Before(t.Until)))
		countIf(&alone.Late, j.Forecast != nil && j.Forecast.LateAlone)
		isRented := func(r *Run) bool {
			return r != nil && r.Pool != "" && r.Start.Before(t.Until) && f.pools[r.Pool].Rent != nil
		}
		countIf(&alone.Rented, isRented(j.Running) || isRented(j.Expected))
	}
	return plan, alone
}

// startAlone returns when a waiting job starts under the scheduler alone, or the zero time if that is not known.
func (j *Job) startAlone() time.Time {
	switch {
	case j.Forecast != nil:
		return j.Forecast.StartAlone
	case j.Expected != nil:
		return j.Expected.Start
	}
	return time.Time{}
}

func countIf(n *int, condition bool) {
	if condition {
		*n++
	}
}
