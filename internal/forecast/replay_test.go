package forecast

import (
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// past is a job of a public trace, with what nobody knew at its submission.
type past struct {
	Job
	submitted, started, runtime time.Duration
}

// cells gives a row's values by column, as text and as so many of a unit.
type cells struct {
	text  func(column string) string
	count func(column string, unit time.Duration) time.Duration
}

func readTrace(t *testing.T, path string, job func(cells) past) (jobs []past) {
	t.Helper()
	data := os.Getenv("DAYAHEAD_TESTDATA")
	if data == "" {
		t.Skip("DAYAHEAD_TESTDATA is not set")
	}
	file, err := os.Open(filepath.Join(data, "traces", path))
	require.NoError(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	require.NoError(t, err)
	rows, err := csv.NewReader(text).ReadAll()
	require.NoError(t, err)
	for i, row := range rows[1:] {
		c := cells{text: func(column string) string { return row[slices.Index(rows[0], column)] }}
		c.count = func(column string, unit time.Duration) time.Duration {
			value, err := strconv.ParseFloat(c.text(column), 64)
			if err != nil {
				t.Fatal(err)
			}
			return time.Duration(value * float64(unit))
		}
		if p := job(c); p.GPUs > 0 {
			p.ID, p.started = strconv.Itoa(i), max(p.started, p.submitted)
			jobs = append(jobs, p)
		}
	}
	return jobs
}

func theta(t *testing.T) []past {
	return readTrace(t, "argonne-thetagpu/data_thetagpu.csv.gz", func(c cells) past {
		submitted := c.count("submit_time", time.Second)
		return past{
			Job{User: c.text("user"), GPUs: 8 * int(c.count("node_num", 1)), Limit: c.count("wall_time", time.Second)},
			submitted, submitted + c.count("wait_time", time.Second), c.count("run_time", time.Second),
		}
	})
}

func philly(t *testing.T) []past {
	return readTrace(t, "microsoft-philly/philly_df_schedule.csv.gz", func(c cells) past {
		return past{Job: Job{GPUs: int(c.count("gpu_num", 1))}, submitted: c.count("submit_time", time.Second), runtime: c.count("run_time", time.Second)}
	})
}

func chronus(t *testing.T) []past {
	return readTrace(t, "chronus-philly/trace_job_Philly_MIX1.csv.gz", func(c cells) past {
		runtime := c.count("duration", time.Minute)
		job := Job{Team: c.text("user"), GPUs: int(c.count("num_gpu", 1)), Limit: (2*runtime + time.Hour - 1).Truncate(time.Hour)}
		return past{Job: job, submitted: c.count("submit_time", time.Minute), runtime: runtime}
	})
}

// score sums up how forecasts at the cautious quantile turned out.
type score struct {
	// covered counts runs within their forecast, where one past its limit is taken as ending at it.
	// atLimit counts those among them that reached a limit which was also their forecast, and
	// tieShare the part of these that falls to the quantile.
	forecasts, covered, atLimit, tieShare float64
	// short counts the forecasts below the limit, which cannot tie, and shortCovered those that held.
	short, shortCovered float64
	// loss is the pinball loss in hours, and limitLoss that of taking the limit as the forecast.
	loss, limitLoss float64
	mean, actual    float64
}

func (s *score) add(m *Model, p past, done time.Duration) {
	p.Done = done
	e := m.Left(p.Job, PlanningQuantile)
	if e.Basis == Nothing {
		return
	}
	left := p.runtime - done
	if p.Limit > 0 {
		left = min(left, p.Limit-done)
		s.limitLoss += pinball(p.Limit-done, left)
	}
	s.forecasts++
	s.loss += pinball(e.Quantile, left)
	s.mean, s.actual = s.mean+e.Mean.Hours(), s.actual+left.Hours()
	short := p.Limit == 0 || e.Quantile < p.Limit-done
	if short {
		s.short++
	}
	if left > e.Quantile {
		return
	}
	s.covered++
	if short {
		s.shortCovered++
	}
	if left == p.Limit-done {
		below := chanceBelowLimit(m, p.Job)
		s.atLimit, s.tieShare = s.atLimit+1, s.tieShare+(PlanningQuantile-below)/(1-below)
	}
}

// chanceBelowLimit finds the first quantile that is the limit.
func chanceBelowLimit(m *Model, j Job) float64 {
	low, high := 0.0, PlanningQuantile
	for range 10 {
		if middle := (low + high) / 2; m.Left(j, middle).Quantile < j.Limit-j.Done {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

func pinball(forecast, actual time.Duration) float64 {
	over := (forecast - actual).Hours()
	return max((1-PlanningQuantile)*over, -PlanningQuantile*over)
}

// coverage is that of the randomised probability integral transform, which is 80% for a perfect
// forecast however many runs tie at the limit. Where the forecast gave 50% to ending before the limit
// and 50% to reaching it, a run that reaches it lies in the first 80% three times in five.
func (s *score) coverage() float64 { return (s.covered - s.atLimit + s.tieShare) / s.forecasts }

func (s *score) String() string {
	return fmt.Sprintf("%6.0f forecasts cover %.1f%% (ties all in %.1f%%, all out %.1f%%; %.0f below the limit %.1f%%); loss %.3f h, the limit's %.3f h; mean %.2f of the actual",
		s.forecasts, 100*s.coverage(), 100*s.covered/s.forecasts, 100*(s.covered-s.atLimit)/s.forecasts,
		s.short, 100*s.shortCovered/s.short, s.loss/s.forecasts, s.limitLoss/s.forecasts, s.mean/s.actual)
}

// replay goes through a trace in time order. It scores each job at its submission, and all that run
// every six hours. The model learns a job when it ends and, with a tick, how far the running ones have got.
func replay(jobs []past, tick time.Duration) (waiting, running score) {
	type event struct {
		at   time.Duration
		kind int
		job  int
	}
	// At the same moment, a submission comes before an end.
	const submit, look, learn, end = 0, 1, 2, 3
	var events []event
	for i, p := range jobs {
		ended := p.started + p.runtime
		events = append(events, event{p.submitted, submit, i}, event{ended, end, i})
		for kind, every := range map[int]time.Duration{look: 6 * time.Hour, learn: tick} {
			for at := p.started.Truncate(every) + every; every > 0 && at < ended; at += every {
				if kind == learn || p.Limit == 0 || at < p.started+p.Limit {
					events = append(events, event{at, kind, i})
				}
			}
		}
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Or(cmp.Compare(a.at, b.at), a.kind-b.kind, a.job-b.job) })
	var m Model
	for _, e := range events {
		p, now := jobs[e.job], time.Unix(0, 0).Add(e.at)
		p.Done = e.at - p.started
		switch e.kind {
		case submit:
			waiting.add(&m, p, 0)
		case look:
			running.add(&m, p, p.Done)
		case learn:
			m.Running(p.Job, now)
		case end:
			m.Ended(p.Job, now)
		}
	}
	return waiting, running
}
