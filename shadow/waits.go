package shadow

import (
	"slices"
	"time"

	"dayahead/model"
)

// Waits sums up how long jobs were in the queue, before their first run and between runs.
type Waits struct {
	// Size is the jobs' size class, a range of GPUs such as "2-8". It is empty for jobs of all sizes.
	Size        string  `json:"size,omitzero"`
	Jobs        int     `json:"jobs"`
	MeanSeconds float64 `json:"mean_seconds"`
	P50Seconds  float64 `json:"p50_seconds"`
	P90Seconds  float64 `json:"p90_seconds"`
	P95Seconds  float64 `json:"p95_seconds"`
}

// waitsBySize collects waits in seconds, by size class.
type waitsBySize map[string][]float64

func (w *waitsBySize) add(gpus int, wait time.Duration) {
	if *w == nil {
		*w = waitsBySize{}
	}
	size := model.SizeClass(gpus)
	(*w)[size] = append((*w)[size], wait.Seconds())
}

// summarize returns the waits of all jobs together, and of each size class that has any job.
func (w *waitsBySize) summarize() (all Waits, bySize []Waits) {
	var every []float64
	bySize = []Waits{}
	for _, size := range model.SizeClasses() {
		if seconds := (*w)[size]; len(seconds) > 0 {
			every = append(every, seconds...)
			bySize = append(bySize, summarizeWaits(size, seconds))
		}
	}
	return summarizeWaits("", every), bySize
}

// summarizeWaits sorts seconds in place. Percentiles go by the nearest rank, so each is a wait that some job had.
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
	// The rank is n percent of the waits, rounded up.
	percentile := func(n int) float64 { return seconds[(n*len(seconds)+99)/100-1] }
	w.P50Seconds, w.P90Seconds, w.P95Seconds = percentile(50), percentile(90), percentile(95)
	return w
}
