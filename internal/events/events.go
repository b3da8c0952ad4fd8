// Package events has the queue of a simulation that is driven by events. Times are whole seconds.
package events

import (
	"container/heap"
	"math"
)

// Queue has the things that are yet to happen. The zero value is empty.
type Queue struct {
	heap eventHeap
	// added counts the events so far.
	added int
}

type event struct {
	at int64
	// order keeps the events of one second in the order in which they were added.
	order int
	do    func()
}

// At has do called at a time.
func (q *Queue) At(when int64, do func()) {
	q.added++
	heap.Push(&q.heap, event{when, q.added, do})
}

// Next returns the time of the next event, or the largest int64 if there is none.
func (q *Queue) Next() int64 {
	if len(q.heap) == 0 {
		return math.MaxInt64
	}
	return q.heap[0].at
}

// RunUntil calls the events up to and including a time, also those that these add. It returns how many it called.
func (q *Queue) RunUntil(now int64) (called int) {
	for ; q.Next() <= now; called++ {
		heap.Pop(&q.heap).(event).do()
	}
	return called
}

// eventHeap is for container/heap, and has the next event first.
type eventHeap []event

func (h eventHeap) Len() int      { return len(h) }
func (h eventHeap) Swap(i, k int) { h[i], h[k] = h[k], h[i] }
func (h eventHeap) Less(i, k int) bool {
	return h[i].at < h[k].at || h[i].at == h[k].at && h[i].order < h[k].order
}
func (h *eventHeap) Push(e any) { *h = append(*h, e.(event)) }
func (h *eventHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
