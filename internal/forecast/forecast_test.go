package forecast

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var noon = time.Date(2026, 3, 3, 12, 0, 0, 0, time.UTC)

// teach has n jobs like the given one end after each of the amounts of work, in turn.
func teach(m *Model, like Job, n int, work ...time.Duration) {
	for i := range n * len(work) {
		like.ID, like.Done = fmt.Sprint(m.updates), work[i%len(work)]
		m.Ended(like, noon.Add(time.Duration(m.updates)*time.Second))
	}
}

// assertAbout allows for the rounding up to a bin's end.
func assertAbout(t *testing.T, want, got time.Duration) {
	t.Helper()
	assert.True(t, want <= got && got <= want*6/5, "want %s or a little more, got %s", want, got)
}

func TestWithoutHistoryTheLimitHolds(t *testing.T) {
	var m Model
	assert.Equal(t, Estimate{Basis: Nothing}, m.Left(Job{GPUs: 8}, PlanningQuantile))
	assert.Equal(t, Estimate{3 * time.Hour, 3 * time.Hour, Limit}, m.Left(Job{Limit: 4 * time.Hour, Done: time.Hour}, PlanningQuantile))
	assert.Equal(t, 8*time.Hour, m.Left(Job{Limit: 4 * time.Hour, Speed: 2}, PlanningQuantile).Quantile)
	assert.Equal(t, 3*time.Hour, m.Left(Job{Limit: 4 * time.Hour, Done: 6 * time.Hour, Earlier: 5 * time.Hour}, PlanningQuantile).Quantile)
	assert.Zero(t, m.Left(Job{Limit: time.Hour, Done: 61 * time.Minute}, PlanningQuantile).Quantile)

	teach(&m, Job{User: "ann", Name: "eval", Limit: time.Hour}, 2, time.Minute)
	assert.Equal(t, Limit, m.Left(Job{User: "ann", Name: "eval", Limit: time.Hour}, PlanningQuantile).Basis, "two jobs prove nothing")
}

func TestEachTraitTellsJobsApart(t *testing.T) {
	short := Job{User: "ann", Name: "eval", GPUs: 1, Limit: 24 * time.Hour}
	for trait, change := range map[string]func(*Job){
		"user":  func(j *Job) { j.User = "bob" },
		"team":  func(j *Job) { j.User, j.Team = "", "vision" },
		"name":  func(j *Job) { j.Name = "train" },
		"size":  func(j *Job) { j.GPUs = 64 },
		"limit": func(j *Job) { j.Limit = 12 * time.Hour },
	} {
		t.Run(trait, func(t *testing.T) {
			var m Model
			long := short
			change(&long)
			for range 30 {
				teach(&m, short, 1, 20*time.Minute)
				teach(&m, long, 1, 9*time.Hour)
			}
			assertAbout(t, 20*time.Minute, m.Left(short, PlanningQuantile).Quantile)
			assertAbout(t, 9*time.Hour, m.Left(long, PlanningQuantile).Quantile)
		})
	}
}

func TestAStrangerIsJudgedByEveryone(t *testing.T) {
	var m Model
	teach(&m, Job{User: "ann", Name: "eval", GPUs: 1, Limit: 2 * time.Hour}, 30, time.Hour)
	assertAbout(t, 5*time.Hour, m.Left(Job{User: "bob", Name: "train", GPUs: 8, Limit: 10 * time.Hour}, PlanningQuantile).Quantile)
}

func TestNamesOfASeriesShareAStem(t *testing.T) {
	for _, name := range []string{"Train_17", "train-3fa9c2", "train2", "2026-03-03 train"} {
		assert.Equal(t, stem("train"), stem(name), name)
	}
	assert.NotEqual(t, stem("train"), stem("train-face"))
}

func TestAJobThatOutlastsTheCrashesIsALongOne(t *testing.T) {
	var m Model
	teach(&m, Job{}, 30, time.Minute, time.Minute, time.Minute, time.Minute, time.Minute, time.Minute, time.Minute, time.Minute, time.Minute, 10*time.Hour)
	assertAbout(t, time.Minute, m.Left(Job{}, PlanningQuantile).Quantile)
	assertAbout(t, 10*time.Hour, m.Left(Job{}, 0.95).Quantile)
	assertAbout(t, 9*time.Hour, m.Left(Job{Done: time.Hour}, PlanningQuantile).Quantile)
	assert.Greater(t, m.Left(Job{Done: 30 * time.Hour}, PlanningQuantile).Quantile, 30*time.Hour, "older than any before it")
	assert.Positive(t, m.Left(Job{Done: 3000 * time.Hour}, PlanningQuantile).Quantile, "older than the axis is long")
}

func TestTheMeanIsThatOfTheJobs(t *testing.T) {
	var m Model
	teach(&m, Job{Limit: 10 * time.Hour}, 100, 3*time.Hour, 5*time.Hour, 10*time.Hour)
	assert.InEpsilon(t, 6, m.Left(Job{Limit: 10 * time.Hour}, PlanningQuantile).Mean.Hours(), 0.05)
}

func TestRunningJobsKeepTheShortOnesFromSettingTheForecast(t *testing.T) {
	var m Model
	teach(&m, Job{Limit: 24 * time.Hour}, 10, 10*time.Minute)
	assertAbout(t, 10*time.Minute, m.Left(Job{Limit: 24 * time.Hour}, PlanningQuantile).Quantile)
	for i := range 10 {
		m.Running(Job{ID: "long" + strconv.Itoa(i), Limit: 24 * time.Hour, Done: time.Hour}, noon)
	}
	assert.Equal(t, 24*time.Hour, m.Left(Job{Limit: 24 * time.Hour}, PlanningQuantile).Quantile)
}

func TestWorkDoesNotDependOnTheGPU(t *testing.T) {
	var m Model
	teach(&m, Job{Limit: 4 * time.Hour, Speed: 2}, 30, 6*time.Hour)
	assertAbout(t, 6*time.Hour, m.Left(Job{Limit: 4 * time.Hour, Speed: 3}, PlanningQuantile).Quantile)
	assert.Equal(t, 4*time.Hour, m.Left(Job{Limit: 4 * time.Hour}, PlanningQuantile).Quantile)
}

func TestJobsThatTheLimitStoppedMayNeedMore(t *testing.T) {
	var m Model
	teach(&m, Job{Limit: time.Hour}, 30, time.Hour+3*time.Second)
	assert.Equal(t, 2*time.Hour, m.Left(Job{Limit: time.Hour, Speed: 2}, PlanningQuantile).Quantile)
}

func save(t require.TestingT, m *Model) []byte {
	data, err := m.MarshalBinary()
	require.NoError(t, err)
	return data
}

func anyJob(t *rapid.T) Job {
	minutes := func(name string) time.Duration {
		return time.Duration(rapid.IntRange(0, 200_000).Draw(t, name)) * time.Minute
	}
	word := rapid.SampledFrom([]string{"", "x", "y"})
	j := Job{
		ID: strconv.Itoa(rapid.IntRange(0, 50).Draw(t, "id")), User: word.Draw(t, "user"), Name: word.Draw(t, "name"),
		GPUs: rapid.IntRange(0, 64).Draw(t, "gpus"), Limit: minutes("limit"), Earlier: minutes("earlier"),
		Speed: rapid.SampledFrom([]float64{0, 0.5, 2.5, 20}).Draw(t, "speed"),
	}
	j.Done = j.Earlier + minutes("run")
	return j
}

func TestAnyHistoryGivesSoundForecasts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var m, twice Model
		for i := range rapid.IntRange(0, 40).Draw(t, "jobs") {
			j, learn := anyJob(t), (*Model).Ended
			if i%3 == 0 {
				learn = (*Model).Running
			}
			learn(&m, j, noon)
			learn(&twice, j, noon)
			learn(&twice, j, noon)
		}
		require.Equal(t, m, twice)
		j := anyJob(t)
		low, high := m.Left(j, 0.3), m.Left(j, 0.9)
		require.True(t, 0 <= low.Quantile && low.Quantile <= high.Quantile && low.Mean >= 0, "%v, %v", low, high)
		if j.Limit > 0 {
			require.LessOrEqual(t, float64(max(high.Quantile, high.Mean)), max(0, j.workAtLimit()-float64(j.Done)))
		}
	})
}

func TestASavedModelGoesOnAsIfNothingHappened(t *testing.T) {
	var m, restored Model
	teach(&m, Job{User: "ann", Limit: time.Hour}, 10, time.Minute, 20*time.Minute)
	m.Running(Job{ID: "long", Done: time.Hour}, noon)
	data := save(t, &m)
	require.NoError(t, restored.UnmarshalBinary(data))
	assert.Equal(t, m, restored)
	assert.Equal(t, data, save(t, &restored))

	data[len(data)/2]++
	assert.ErrorContains(t, restored.UnmarshalBinary(data), "learn it again")
	assert.Equal(t, m, restored)
}

func TestMemoryIsBoundedAndForgottenJobsAreNotLearnedAgain(t *testing.T) {
	var m Model
	job := func(i int) Job { return Job{ID: strconv.Itoa(i), User: strconv.Itoa(i / 10), Done: time.Minute} }
	for i := range maxJobs + 1000 {
		m.Ended(job(i), noon.Add(time.Duration(i)*time.Second))
	}
	assert.LessOrEqual(t, len(m.jobs), maxJobs)
	assert.LessOrEqual(t, len(m.groups), maxGroups)
	lessons := m.updates
	assert.EqualValues(t, maxJobs+1000, lessons)
	m.Ended(job(0), noon)
	assert.Equal(t, lessons, m.updates)
}

func BenchmarkLeft(b *testing.B) {
	var m Model
	var jobs []Job
	for i := range 1000 {
		j := Job{User: fmt.Sprint("user", i%20), Name: fmt.Sprint([]string{"train-", "eval-", "sweep-"}[i%3], i), GPUs: 1 << (i % 7), Limit: time.Duration(1+i%11) * time.Hour}
		teach(&m, j, 1, time.Minute, time.Hour, j.Limit)
		jobs = append(jobs, j)
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		m.Left(jobs[i%len(jobs)], PlanningQuantile)
	}
}
