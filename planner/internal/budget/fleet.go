package budget

import (
	"math"
	"slices"
)

// Sample counts the site's own GPUs by what they do at one moment. [Books.Hours] returns GPU-hours in the same form.
type Sample struct {
	// Up are in service, and Held are taken by jobs.
	Up   float64 `json:"up"`
	Held float64 `json:"held"`
	// Fragmented are free, on nodes that are partly used.
	Fragmented float64 `json:"fragmented"`
	// Reserved are free under a reservation for a job, and Headroom under that for short jobs.
	Reserved float64 `json:"reserved"`
	Headroom float64 `json:"headroom"`
}

// fields gives each field by the name under which Books.Fleet records its GPU-hours.
func (s *Sample) fields() map[string]*float64 {
	return map[string]*float64{"up": &s.Up, "held": &s.Held, "fragmented": &s.Fragmented, "reserved": &s.Reserved, "headroom": &s.Headroom}
}

// countFleet adds the hours since the last sample, as if the fleet had stayed as it was then, and keeps the new sample.
// It adds none after a long gap, such as an outage of Dayahead. b.Last is the last sample and b.At its time.
// Times are in seconds since 1970.
func (b *Books) countFleet(now int64, fleet Sample) {
	if now-b.At <= longestSampleGap {
		for name, gpus := range b.Last.fields() {
			b.Fleet.addRate(name, b.At, now, b.bucketWidth(), *gpus)
		}
	}
	b.Last = fleet
}

// Hours returns the fleet's GPU-hours in the window.
func (b *Books) Hours() (s Sample) {
	for name, hours := range s.fields() {
		*hours = b.Fleet.Since(name, b.At-b.window)
	}
	return s
}

// Headroom returns the GPUs that let about 19 in 20 of a pool's short jobs start at once, in a busy hour.
//
// It assumes that the jobs arrive at random, so that the variance of the GPUs in use is their mean times a job's size,
// taken as 1.5 GPUs. 1.65 standard deviations above the mean cover 19 cases in 20. So if short jobs use 6 GPUs on average
// in a busy hour, the result is 6 + 1.65 × √(1.5 × 6), or about 11.
func (b *Books) Headroom(pool string) float64 {
	// Each bucket has the GPU-hours of the pool's short jobs in one period, an hour by default.
	buckets := b.Short[pool]
	if len(buckets) == 0 {
		return 0
	}
	// An hour without short jobs has no bucket, and stays at zero here.
	meanGPUs := make([]float64, max(len(buckets), int((b.At-buckets[0].From)/b.bucketWidth())))
	for i, bucket := range buckets {
		meanGPUs[i] = bucket.Amount * secondsPerHour / float64(bucket.Until-bucket.From)
	}
	slices.Sort(meanGPUs)
	busy := meanGPUs[int(busyHourQuantile*float64(len(meanGPUs)))]
	return busy + headroomDeviations*math.Sqrt(shortJobGPUs*busy)
}
