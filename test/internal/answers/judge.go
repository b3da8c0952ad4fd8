//go:build e2e

package answers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// learnedAfter is after how many of the stream's starts the sidecar counts as having learned.
const learnedAfter = 30

// The aims are that 70% of first answers hold, and that under 20% of pairs are in the wrong order. One run has only some
// 70 answers, and jobs that wait together err together. So these bounds lie where chance and a busy machine do not reach.
// Forecasts that knew nothing of the order would have half of the pairs wrong.
const (
	leastHeld       = 0.45
	mostWrongPairs  = 0.42
	leastAnswers    = 30
	longestToAnswer = 10 * tick // This is the time between two cycles.
	// A first answer is shown for a tick or less, so on a busy machine the test may miss it and take the next. And the
	// sidecar misses the start of a job that is preempted before its next read.
	mostPrintedApart = 0.15
)

// Judge logs how good the answers were, and fails the test if they were far from the aims.
func (r *Record) Judge(t *testing.T) {
	t.Helper()
	defer func() {
		if t.Failed() || testing.Verbose() {
			t.Log(r.table())
		}
	}()
	learnedAt := r.startNumber(learnedAfter)
	all, learned := r.answeredSince(time.Time{}), r.answeredSince(learnedAt)
	require.GreaterOrEqual(t, len(learned), leastAnswers, "no queue has built up")
	t.Logf("%d of %d jobs had a start forecast while they waited, %d of them after %d starts; these waited %s at the median, in a range of %s",
		len(all), len(r.jobs), len(learned), learnedAfter,
		median(learned, func(j *followed) time.Duration { return j.realStart().Sub(j.first.At).Round(time.Second) }),
		median(learned, func(j *followed) time.Duration { return j.first.Start.Latest.Sub(j.first.Start.Earliest) }))

	t.Logf("first answers that held, once learned: %d of %d, %.0f%%", countHeld(learned), len(learned), 100*shareHeld(learned))
	assert.GreaterOrEqual(t, shareHeld(learned), leastHeld)

	wrong, pairs := r.wrongPairs(learnedAt)
	t.Logf("pairs in the wrong order, once learned: %.1f of %.0f, %.0f%%", wrong, pairs, 100*wrong/pairs)
	assert.Less(t, wrong/pairs, mostWrongPairs)

	r.judgeError(t, learned)
	r.judgeDelay(t)
	r.judgePrinted(t, all)
}

// judgeError compares with the scheduler's first estimates, for the jobs that had one.
func (r *Record) judgeError(t *testing.T, jobs []*followed) {
	ours := func(j *followed) time.Duration { return j.first.Start.Planned.Sub(j.realStart()).Abs() }
	t.Logf("median error of the first answers, once learned: %s", median(jobs, ours))
	if len(r.estimates) == 0 {
		return
	}
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *followed) bool { return r.estimates[j.id].IsZero() })
	require.NotEmpty(t, jobs)
	theirs := func(j *followed) time.Duration { return r.estimates[j.id].Sub(j.realStart()).Abs() }
	t.Logf("for the %d of these jobs that the scheduler had an estimate for: %s, against its %s", len(jobs), median(jobs, ours), median(jobs, theirs))
	assert.Less(t, median(jobs, ours), median(jobs, theirs))
}

func (r *Record) judgeDelay(t *testing.T) {
	jobs := slices.DeleteFunc(slices.Clone(r.jobs), func(j *followed) bool { return j.answered.IsZero() })
	delay := func(j *followed) time.Duration { return j.answered.Sub(j.submitted).Round(10 * time.Millisecond) }
	slowest := slices.MaxFunc(jobs, func(a, b *followed) int { return cmp.Compare(delay(a), delay(b)) })
	t.Logf("%d jobs had an answer, %s after they were queued at the median and %s at most, with a tick of %s", len(jobs), median(jobs, delay), delay(slowest), tick)
	assert.Less(t, median(jobs, delay), longestToAnswer)
}

// judgePrinted compares with the sidecar's own hit rate, which counts the answers from before it had learned too.
func (r *Record) judgePrinted(t *testing.T, jobs []*followed) {
	// The report has a start once a cycle has stored it.
	var shown printed
	for seen := time.Now(); shown.Jobs < len(jobs) && time.Since(seen) < 12*time.Second; time.Sleep(tick) {
		var err error
		shown, err = r.sidecar.report()
		require.NoError(t, err)
	}
	t.Logf("all first answers that held: %d of %d; the sidecar's report has %d of %d", countHeld(jobs), len(jobs), shown.InRange, shown.Jobs)
	assert.InEpsilon(t, len(jobs), shown.Jobs, 2*mostPrintedApart)
	assert.InDelta(t, shareHeld(jobs), shown.HitRate, mostPrintedApart)
}

// startNumber returns when the nth job started.
func (r *Record) startNumber(n int) time.Time {
	return slices.SortedFunc(slices.Values(r.jobs), func(a, b *followed) int { return a.started.Compare(b.started) })[n-1].started
}

// answeredSince returns the jobs whose first forecast was made at or after a time. It leaves out a job that had already
// run and been preempted by then.
func (r *Record) answeredSince(since time.Time) []*followed {
	return slices.DeleteFunc(slices.Clone(r.jobs), func(j *followed) bool {
		return !j.first.hasStart() || j.first.At.Before(since) || j.first.At.Sub(j.started) > 2*time.Second
	})
}

// realStart is the job's first start. Schedulers record whole seconds, so that can seem to lie before the first answer.
func (j *followed) realStart() time.Time {
	return slices.MaxFunc([]time.Time{j.started, j.first.At.Truncate(time.Second)}, time.Time.Compare)
}

func (j *followed) held() bool {
	return !j.realStart().Before(j.first.Start.Earliest) && !j.realStart().After(j.first.Start.Latest)
}

func countHeld(jobs []*followed) (held int) {
	for _, j := range jobs {
		if j.held() {
			held++
		}
	}
	return held
}

func shareHeld(jobs []*followed) float64 { return float64(countHeld(jobs)) / float64(len(jobs)) }

// wrongPairs counts, in each forecast of the queue since a time, the pairs of jobs that waited for their first start.
// It leaves out two that really started in the same second. Two with the same expected start count as half wrong.
func (r *Record) wrongPairs(since time.Time) (wrong, pairs float64) {
	for _, queue := range r.queues {
		for earlier, a := range queue {
			for later, b := range queue {
				if !a.At.Equal(b.At) || a.At.Before(since) || !earlier.started.After(a.At) || !later.started.After(earlier.started) {
					continue
				}
				pairs++
				wrong += float64(1+a.Start.Planned.Compare(b.Start.Planned)) / 2
			}
		}
	}
	return wrong, pairs
}

func median(jobs []*followed, of func(*followed) time.Duration) time.Duration {
	values := make([]time.Duration, len(jobs))
	for i, j := range jobs {
		values[i] = of(j)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// table lists the jobs, with times in seconds from the first submission.
func (r *Record) table() string {
	var text strings.Builder
	at := func(t time.Time) int64 { return t.Unix() - r.jobs[0].submitted.Unix() }
	for _, j := range r.jobs {
		fmt.Fprintf(&text, "\n%s: user %d, %d×%d GPUs for %d s, submitted %d, started %d", j.id, j.User, j.Nodes, j.GPUsPerNode, j.Seconds, at(j.submitted), at(j.started))
		if j.first.hasStart() {
			start := j.first.Start
			fmt.Fprintf(&text, "; at %d told %d (%d to %d), held %t: %s", at(j.first.At), at(start.Planned), at(start.Earliest), at(start.Latest), j.held(), j.first.Reason)
		}
	}
	return text.String()
}
