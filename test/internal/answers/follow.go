//go:build e2e

package answers

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

const (
	// askEvery is how often the owner of a new job asks, until there is an answer.
	askEvery = 250 * time.Millisecond
	// queueEvery is how often all jobs that wait are asked about.
	queueEvery = 5 * time.Second
	// longestDrain is how long after the last submission the last job must have started.
	longestDrain = 5 * time.Minute
)

// Scheduler is the real one.
type Scheduler struct {
	// Submit queues a job, and returns its id in the sidecar.
	Submit func(number int, j Job) string
	// Queued returns when each job reached the queue. It is nil if that is at its submission.
	Queued func() map[string]time.Time
	// Starts returns the first start of each job that has had one.
	Starts func() map[string]time.Time
	// Estimates returns the starts that the scheduler now expects. It is nil for one that tells none.
	Estimates func() (map[string]time.Time, error)
}

// Record is what was said of a stream's jobs, and what became of them.
type Record struct {
	sidecar Sidecar
	jobs    []*followed
	// queues has, for several moments, the answers for the jobs that waited then.
	queues []map[*followed]Answer
	// estimates has the scheduler's first estimate for each job.
	estimates map[string]time.Time
}

type followed struct {
	Job
	id                 string
	submitted, started time.Time
	// answered is when the sidecar first knew the job.
	answered time.Time
	// first is the first answer with a start. It stays zero for a job that ran before it had one.
	first Answer
}

// Follow submits a stream, and returns once all of its jobs have started.
func Follow(t *testing.T, sidecar Sidecar, scheduler Scheduler, stream []Job) *Record {
	t.Helper()
	r := &Record{sidecar: sidecar, estimates: map[string]time.Time{}}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	submitted := make(chan *followed, len(stream))
	var group errgroup.Group
	group.Go(func() error { return r.askAboutQueue(ctx, submitted) })
	if scheduler.Estimates != nil {
		group.Go(func() error { return r.noteEstimates(ctx, scheduler) })
	}
	began := time.Now()
	for number, j := range stream {
		time.Sleep(time.Until(began.Add(j.At)))
		f := &followed{Job: j, id: scheduler.Submit(number, j), submitted: time.Now()}
		r.jobs = append(r.jobs, f)
		submitted <- f
		group.Go(func() error { return r.askUntilAnswered(ctx, f) })
	}
	for end := time.Now().Add(longestDrain); len(scheduler.Starts()) < len(stream); time.Sleep(time.Second) {
		require.True(t, time.Now().Before(end), "gave up waiting for the last jobs to start")
	}
	time.Sleep(2 * tick) // The last job may have started at once, and needs its answer too.
	stop()
	require.NoError(t, group.Wait())
	starts := scheduler.Starts()
	for _, j := range r.jobs {
		j.started = starts[j.id]
		if scheduler.Queued != nil {
			j.submitted = scheduler.Queued()[j.id]
		}
	}
	return r
}

// askUntilAnswered asks about a new job until it has a start, runs or has ended.
func (r *Record) askUntilAnswered(ctx context.Context, j *followed) error {
	for ; ctx.Err() == nil; time.Sleep(askEvery) {
		a, err := r.sidecar.Why(j.id)
		if err != nil {
			return err
		}
		if j.answered.IsZero() && !a.At.IsZero() {
			j.answered = time.Now()
		}
		if a.hasStart() {
			j.first = a
			return nil
		}
		if !j.answered.IsZero() && a.State != "waiting" {
			return nil
		}
	}
	return nil
}

// askAboutQueue asks now and then about each job that has not been seen to run.
func (r *Record) askAboutQueue(ctx context.Context, submitted <-chan *followed) error {
	var waiting []*followed
	for ; ctx.Err() == nil; time.Sleep(queueEvery) {
		for len(submitted) > 0 {
			waiting = append(waiting, <-submitted)
		}
		queue := map[*followed]Answer{}
		var stillWaiting []*followed
		for _, j := range waiting {
			a, err := r.sidecar.Why(j.id)
			if err != nil {
				return err
			}
			if a.hasStart() {
				queue[j] = a
			}
			if a.State == "waiting" || a.At.IsZero() && time.Since(j.submitted) < longestToAnswer {
				stillWaiting = append(stillWaiting, j)
			}
		}
		r.queues, waiting = append(r.queues, queue), stillWaiting
	}
	return nil
}

func (r *Record) noteEstimates(ctx context.Context, scheduler Scheduler) error {
	for ; ctx.Err() == nil; time.Sleep(tick) {
		estimates, err := scheduler.Estimates()
		if err != nil {
			return err
		}
		for id, start := range estimates {
			if r.estimates[id].IsZero() {
				r.estimates[id] = start
			}
		}
	}
	return nil
}
