package budget

import (
	"fmt"
	"math"
	"slices"
	"time"

	"dayahead/model"
)

// Sample counts own GPUs at one moment, or their hours over the window.
type Sample struct {
	Up   float64 `json:"up"`
	Held float64 `json:"held"`
	// Fragmented are free on partly used nodes. Reserved and Headroom are free under Dayahead's reservations.
	Fragmented float64 `json:"fragmented"`
	Reserved   float64 `json:"reserved"`
	Headroom   float64 `json:"headroom"`
}

func (s *Sample) fields() map[string]*float64 {
	return map[string]*float64{"up": &s.Up, "held": &s.Held, "fragmented": &s.Fragmented, "reserved": &s.Reserved, "headroom": &s.Headroom}
}

// sample takes the fleet to have stayed as it last was, unless that is too long ago to tell.
func (b *Books) sample(now int64, fleet Sample) {
	const longest = 2 * 3600
	if now-b.At <= longest {
		for name, gpus := range b.Last.fields() {
			b.Fleet.spread(name, b.At, now, b.width(), *gpus)
		}
	}
	b.Last = fleet
}

// Hours returns the fleet's GPU-hours over the window.
func (b *Books) Hours() (s Sample) {
	for name, hours := range s.fields() {
		*hours = b.Fleet.Since(name, b.At-b.window)
	}
	return s
}

// Headroom returns the GPUs that let about 19 in 20 of a pool's short jobs start at once, in the busy hours.
// It takes them to come at random, with one or two GPUs each.
func (b *Books) Headroom(pool string) float64 {
	buckets := b.Short[pool]
	if len(buckets) == 0 {
		return 0
	}
	loads := make([]float64, max(len(buckets), int((b.At-buckets[0].From)/b.width())))
	for i, bucket := range buckets {
		loads[i] = bucket.Amount * 3600 / float64(bucket.Until-bucket.From)
	}
	slices.Sort(loads)
	const busy, deviations, meanSize = 0.8, 1.65, 1.5
	load := loads[int(busy*float64(len(loads)))]
	return load + deviations*math.Sqrt(meanSize*load)
}

// Waits are counted in steps of a quarter of a doubling, up to some years.
const stepsPerDoubling, waitSteps = 4, 4 * 27

func waitKey(gpus int, wait time.Duration) string {
	return stepKey(model.SizeClass(gpus), min(waitSteps-1, int(math.Round(stepsPerDoubling*math.Log2(1+max(0, wait.Seconds()))))))
}

func stepKey(size string, step int) string { return fmt.Sprintf("%s %d", size, step) }

// Wait sums up how long the jobs of one size waited for their first start. Times are right to within a tenth.
type Wait struct {
	Size     string
	Jobs     int
	P50, P90 time.Duration
}

// WaitsBySize leaves out the sizes of which no job has started in the window.
func (b *Books) WaitsBySize() (all []Wait) {
	for _, size := range model.SizeClasses() {
		var upTo [waitSteps]float64
		total := 0.0
		for step := range upTo {
			total += b.Waits.Since(stepKey(size, step), 0)
			upTo[step] = total
		}
		quantile := func(share float64) time.Duration {
			step, _ := slices.BinarySearch(upTo[:], share*total)
			return time.Duration(math.Round(math.Exp2(float64(step)/stepsPerDoubling)-1)) * time.Second
		}
		if total > 0 {
			all = append(all, Wait{size, int(total), quantile(0.5), quantile(0.9)})
		}
	}
	return all
}
