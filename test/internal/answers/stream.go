//go:build e2e

// Package answers holds a running sidecar's forecasts against the starts of a real scheduler. A test draws a [Stream] of
// jobs, has [Follow] submit them and ask about them as their owners would, and judges the [Record] by the scheduler's own
// starts. It shares no code with the forecasts.
package answers

import (
	"flag"
	"math/rand/v2"
	"time"
)

var seed = flag.Uint64("stream-seed", 1, "the seed of the jobs by which the forecasts of starts are measured")

// Config has the sidecar's times for a Stream. The wait that matters to nobody is two slots.
const Config = `
schedule: "@every 10s"
tick: 1s
iterations: 1000
threads: 1
policy: {slot: 2s, horizon: 20m, pause: {window: 10m, checkpoint: 10s, restart: 5s}}
`

// tick is the one in Config.
const tick = time.Second

// Users is how many users a Stream has. They are numbered from zero.
const Users = 6

// Job is one of a Stream.
type Job struct {
	// At is when it is submitted, from the beginning of the stream.
	At                 time.Duration
	User               int
	Nodes, GPUsPerNode int
	Seconds            int
	// Dice is for what else a test draws for the job.
	Dice *rand.Rand
}

// Stream returns jobs that arrive at random within a time. One a second is a little more than 64 GPUs can do. Some users
// submit more than others. Each has a usual run time, from which a job's own differs by up to a half.
func Stream(count int, length time.Duration) []Job {
	dice := rand.New(rand.NewPCG(*seed, 17))
	pick := func(values ...int) int { return values[dice.IntN(len(values))] }
	usualSeconds := [Users]float64{8, 16, 11, 20, 9, 14}
	jobs := make([]Job, count)
	for i := range jobs {
		j := Job{User: pick(0, 0, 0, 1, 2, 2, 3, 4, 4, 5), Nodes: 1, GPUsPerNode: pick(1, 2, 4, 4, 8, 8, 8, 8)}
		if j.GPUsPerNode == 8 {
			j.Nodes = pick(1, 1, 1, 1, 2)
		}
		j.Seconds = int(usualSeconds[j.User] * (0.5 + dice.Float64()))
		j.Dice = rand.New(rand.NewPCG(dice.Uint64(), 0))
		jobs[i] = j
	}
	// These are the arrivals of a Poisson process, stretched to the stream's length.
	gaps, sum := make([]float64, len(jobs)), 0.0
	for i := range gaps {
		sum += dice.ExpFloat64()
		gaps[i] = sum
	}
	for i := range jobs {
		jobs[i].At = time.Duration(gaps[i] / sum * float64(length))
	}
	return jobs
}

// Pick returns one of some words, drawn for the job.
func (j Job) Pick(words ...string) string { return words[j.Dice.IntN(len(words))] }
