package shadow

import (
	"math"
	"slices"
	"time"
)

// Waits sums up how long jobs were in the queue, before their first run and between runs.
type Waits struct {
	// Size is a range of GPUs, such as "2-8".
	Size        string  `json:"size,omitzero"`
	Jobs        int     `json:"jobs"`
	MeanSeconds float64 `json:"mean_seconds"`
	P50Seconds  float64 `json:"p50_seconds"`
	P90Seconds  float64 `json:"p90_seconds"`
	P95Seconds  float64 `json:"p95_seconds"`
}

var jobSizes = [...]struct {
	name string
	most int
}{{"1", 1}, {"2-8", 8}, {"9-32", 32}, {"33-127", 127}, {"128+", math.MaxInt}}

// waitsBySize collects waits in seconds, for each of jobSizes.
type waitsBySize [len(jobSizes)][]float64

func (w *waitsBySize) add(gpus int, wait time.Duration) {
	size := 0
	for jobSizes[size].most < gpus {
		size++
	}
	w[size] = append(w[size], wait.Seconds())
}

// summarize leaves out the sizes that no job has.
func (w *waitsBySize) summarize() (all Waits, bySize []Waits) {
	bySize = []Waits{}
	for size, seconds := range w {
		if len(seconds) > 0 {
			bySize = append(bySize, summarizeWaits(jobSizes[size].name, seconds))
		}
	}
	return summarizeWaits("", slices.Concat(w[:]...)), bySize
}

// summarizeWaits uses the nearest rank, so that each quantile is a wait that some job had.
func summarizeWaits(size string, seconds []float64) Waits {
	w := Waits{Size: size, Jobs: len(seconds)}
	if len(seconds) == 0 {
		return w
	}
	slices.Sort(seconds)
	for _, s := range seconds {
		w.MeanSeconds += s
	}
	w.MeanSeconds /= float64(len(seconds))
	percentile := func(n int) float64 { return seconds[(n*len(seconds)+99)/100-1] }
	w.P50Seconds, w.P90Seconds, w.P95Seconds = percentile(50), percentile(90), percentile(95)
	return w
}
