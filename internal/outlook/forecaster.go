package outlook

import (
	"maps"
	"slices"
	"sync"
	"time"

	"dayahead/model"
)

// Forecaster makes the forecasts for one cluster, and learns from what becomes of them. At each read, call Learn,
// Forecast and Remember in that order. The zero value knows nothing. It is safe for concurrent use.
type Forecaster struct {
	mu         sync.RWMutex
	history    history
	correction correction
	// followed has the waiting jobs that have had a forecast.
	followed map[jobKey]*followed
	// last has the forecasts that were last remembered. It is not saved.
	last map[jobKey]*Job
}

// followed is a job whose start is awaited. It is saved with gob.
type followed struct {
	// First is the job's first forecast, with no Started yet. Its Range is zero while the job has been forecast
	// only in a replay of the past.
	First Outcome
	// RecordedAt is when the job's last example was recorded, and SeenAt when the job was last seen to wait.
	RecordedAt, SeenAt time.Time
	// Examples has the numbers of the job's own among the correction's.
	Examples []int
}

// Learn takes in a read. past has further jobs that ended earlier, and may be nil. It returns the first forecasts of the
// jobs that have started since the last call.
func (f *Forecaster) Learn(r Read, past []model.Observed) (outcomes []Outcome) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.history.priorityClock.observe(r.State.Jobs, r.Now)
	for _, jobs := range [][]model.Observed{past, r.State.Jobs} {
		f.history.add(jobs, &r.State.Scheduling, r.Now)
		for i := range jobs {
			// A job that was queued again is learned from, but only its first start is held against a first forecast.
			if outcome, started := f.follow(&jobs[i], r); started && !outcome.Range.IsZero() && jobs[i].Restarts == 0 {
				f.correction.judge(outcome.Range.Holds(outcome.Started))
				outcomes = append(outcomes, outcome)
			}
		}
	}
	// A job that has left the queue unseen is known to have waited until it was last seen.
	maps.DeleteFunc(f.followed, func(_ jobKey, job *followed) bool { return r.Now.Sub(job.SeenAt) > followUnseenFor })
	f.correction.Regression.refit(f.correction.Examples)
	return outcomes
}

// follow brings a job's examples up to date, and reports whether the job has started since the last call.
func (f *Forecaster) follow(o *model.Observed, r Read) (outcome Outcome, started bool) {
	job := f.followed[keyOf(o)]
	if job == nil {
		return outcome, false
	}
	waitedUntil := r.Now
	switch start := startOf(o); {
	case o.Phase == model.PhaseWaiting:
		job.SeenAt = r.Now
		if job.First.SchedulerStart.IsZero() {
			job.First.SchedulerStart = o.ExpectedStart
		}
	case start.IsZero(): // The job was cancelled.
		delete(f.followed, keyOf(o))
		return outcome, false
	case start.Before(job.First.At.Add(-clockSkew)): // This is an earlier run, which accounting still lists.
		return outcome, false
	default:
		delete(f.followed, keyOf(o))
		waitedUntil, started = start, true
		// Schedulers record whole seconds, so a start can seem to lie just before the forecast.
		job.First.Started = slices.MaxFunc([]time.Time{start, job.First.At}, time.Time.Compare)
	}
	for _, number := range job.Examples {
		if e := f.correction.numbered(number); e != nil {
			e.Wait, e.Started = scale(r.Floor).of(float64(waitedUntil.Unix()-e.At)), started
		}
	}
	return job.First, started
}

// Remember records forecasts that were given at a time, to learn from them later. The caller must not change them
// afterwards. A job is recorded with its first forecast, and again each time that its wait has grown recordAgainAfter-fold.
// Of a long queue, an even sample is taken.
func (f *Forecaster) Remember(jobs []Job, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.followed == nil {
		f.followed = map[jobKey]*followed{}
	}
	now = now.Truncate(time.Second)
	f.last = make(map[jobKey]*Job, len(jobs))
	var due []*Job
	for i := range jobs {
		j := &jobs[i]
		f.last[j.key] = j
		if j.Running || j.example == nil {
			continue
		}
		job := f.followed[j.key]
		if job == nil {
			job = &followed{First: Outcome{ID: j.key.ID, Submitted: j.Submitted, At: now, SchedulerStart: j.SchedulerStart}, SeenAt: now}
			f.followed[j.key] = job
		}
		if job.First.Range.IsZero() {
			job.First.At, job.First.Range = now, j.Start
		}
		if job.RecordedAt.IsZero() || now.Sub(j.Submitted) > recordAgainAfter*max(time.Second, job.RecordedAt.Sub(j.Submitted)) {
			job.RecordedAt = now
			due = append(due, j)
		}
	}
	for i := 0; i < len(due); i += 1 + len(due)/mostExamplesAtOnce {
		job := f.followed[due[i].key]
		recorded := *due[i].example
		recorded.Again = len(job.Examples) > 0
		job.Examples = append(job.Examples, f.correction.add(recorded))
	}
}

// Learned returns how many real starts the correction goes by.
func (f *Forecaster) Learned() (starts int) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for _, e := range f.correction.Examples {
		if e.Started && !e.Again {
			starts++
		}
	}
	return starts
}

// KnowsPast reports whether the forecaster has taken in any job.
func (f *Forecaster) KnowsPast() bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return len(f.history.jobs) > 0
}
