package budget

import (
	"slices"
	"sort"
)

const secondsPerHour = 3600

// Tally records amounts over time, under names such as those of accounts. Each name's buckets are in the order of time,
// and do not overlap. A time in which nothing was added has no bucket. Times and widths are in seconds, times since 1970.
type Tally map[string][]Bucket

// Bucket is the amount from one time until another.
type Bucket struct {
	From   int64   `json:"from"`
	Until  int64   `json:"until"`
	Amount float64 `json:"amount"`
}

// add puts an amount into the bucket that holds the time at, and returns when that bucket ends.
// If there is none, it makes one of the given width.
func (t Tally) add(name string, at, width int64, amount float64) (until int64) {
	buckets := t[name]
	i := sort.Search(len(buckets), func(i int) bool { return buckets[i].Until > at })
	if i == len(buckets) || buckets[i].From > at {
		b := Bucket{From: at - at%width, Until: at - at%width + width}
		// The width changes with the configuration, and buckets must not overlap.
		if i > 0 {
			b.From = max(b.From, buckets[i-1].Until)
		}
		if i < len(buckets) {
			b.Until = min(b.Until, buckets[i].From)
		}
		buckets = slices.Insert(buckets, i, b)
		t[name] = buckets
	}
	buckets[i].Amount += amount
	return buckets[i].Until
}

// addRate adds perHour for each hour from one time until another: 8 GPUs for 90 minutes add 12, over two or three hourly buckets.
func (t Tally) addRate(name string, from, until, width int64, perHour float64) {
	for perHour > 0 && from < until {
		// Adding 0 only finds or makes the bucket, to learn when it ends.
		next := min(until, t.add(name, from, width, 0))
		t.add(name, from, width, perHour*float64(next-from)/secondsPerHour)
		from = next
	}
}

// Since sums a name's amounts from a time on. The bucket that holds that time counts in proportion.
func (t Tally) Since(name string, from int64) (sum float64) {
	for _, b := range slices.Backward(t[name]) {
		if b.Until <= from {
			break
		}
		sum += b.Amount * min(1, float64(b.Until-from)/float64(b.Until-b.From))
	}
	return sum
}

// dropBefore drops the buckets that have ended by a time, and the names that are left with none.
func (t Tally) dropBefore(until int64) {
	for name, buckets := range t {
		for len(buckets) > 0 && buckets[0].Until <= until {
			buckets = buckets[1:]
		}
		t[name] = buckets
		if len(buckets) == 0 {
			delete(t, name)
		}
	}
}
