package budget

import (
	"slices"
	"sort"
)

// Tally has amounts over time, by name. Times are in seconds since 1970.
type Tally map[string][]Bucket

// Bucket is the amount of one stretch of time.
type Bucket struct {
	From   int64   `json:"from"`
	Until  int64   `json:"until"`
	Amount float64 `json:"amount"`
}

// add puts an amount into the bucket of a time, and makes one of some width if there is none.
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

// spread adds so much for each hour from one time until another.
func (t Tally) spread(name string, from, until, width int64, perHour float64) {
	for perHour > 0 && from < until {
		next := min(until, t.add(name, from, width, 0))
		t.add(name, from, width, perHour*float64(next-from)/3600)
		from = next
	}
}

// Since sums a name's amounts from a time on. Of the bucket around that time it takes a part.
func (t Tally) Since(name string, from int64) (sum float64) {
	for _, b := range slices.Backward(t[name]) {
		if b.Until <= from {
			break
		}
		sum += b.Amount * min(1, float64(b.Until-from)/float64(b.Until-b.From))
	}
	return sum
}

// forget drops what ended by a time.
func (t Tally) forget(until int64) {
	for name, buckets := range t {
		for len(buckets) > 0 && buckets[0].Until <= until {
			buckets = buckets[1:]
		}
		if t[name] = buckets; len(buckets) == 0 {
			delete(t, name)
		}
	}
}
