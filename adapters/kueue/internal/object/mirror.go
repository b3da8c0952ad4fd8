package object

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"dayahead/adapters/kueue/internal/kube"
)

// Mirror has a cluster's Workloads, from a list and a watch. It is safe for concurrent use, and a nil
// one takes no note of writes.
type Mirror struct {
	// Changed has a value after any change.
	Changed chan struct{}

	mu sync.Mutex
	// live is nil while changes may be missed.
	live map[types.UID]*Workload
	// past are the finished Workloads that have been deleted, oldest first.
	past []*Workload
	// preemptions are those seen lately. A Workload no longer shows one once it is admitted again, or deleted.
	preemptions []Preemption
}

// NewMirror returns one that knows nothing until it is run.
func NewMirror() *Mirror { return &Mirror{Changed: make(chan struct{}, 1)} }

// Run follows the cluster until the context ends, and lists again whenever the watch is lost.
func (m *Mirror) Run(ctx context.Context, c *kube.Client, lost func(error)) {
	const shortest, longest = 500 * time.Millisecond, 30 * time.Second
	for wait := shortest; ; wait = min(2*wait, longest) {
		began := time.Now()
		err := kube.Survive(func() error { return m.follow(ctx, c) })()
		m.change(func() { m.live = nil })
		if ctx.Err() != nil {
			return
		}
		if lost(err); time.Since(began) > longest {
			wait = shortest
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

func (m *Mirror) follow(ctx context.Context, c *kube.Client) error {
	all, version, err := kube.List(ctx, c, kube.Query{Resource: kube.Workloads}, Decode[Workload])
	if err != nil {
		return err
	}
	m.change(func() {
		m.live = make(map[types.UID]*Workload, len(all))
		for _, w := range all {
			m.live[w.UID] = w
		}
	})
	return c.Watch(ctx, kube.Workloads, version, func(o *kube.Object, deleted bool) error {
		w, err := Decode[Workload](o)
		switch {
		case err != nil:
		case !deleted:
			m.Add(w)
		default:
			m.change(func() { m.bury(w) })
		}
		if err == nil {
			m.notePreemption(w)
		}
		return err
	})
}

// bury keeps a finished Workload for a day, since a Job may be deleted as soon as it ends.
func (m *Mirror) bury(w *Workload) {
	const most = 20_000
	if delete(m.live, w.UID); w.Is(Finished) {
		m.past = append(m.past, w)
	}
	for len(m.past) > most || len(m.past) > 0 && time.Since(m.past[0].Since(Finished)) > 24*time.Hour {
		m.past = m.past[1:]
	}
}

func (m *Mirror) change(apply func()) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	apply()
	select {
	case m.Changed <- struct{}{}:
	default:
	}
}

func (m *Mirror) newer(w *Workload) bool {
	order, err := resourceversion.CompareResourceVersion(w.ResourceVersion, m.live[w.UID].ResourceVersion)
	return err != nil || order > 0
}

// Add takes a Workload, unless a later version is known.
func (m *Mirror) Add(w *Workload) {
	m.change(func() {
		if m.live != nil && (m.live[w.UID] == nil || m.newer(w)) {
			m.live[w.UID] = w
		}
	})
}

// Update is Add for a Workload that is known, so that one which was deleted meanwhile does not come back.
func (m *Mirror) Update(w *Workload) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.live[w.UID] != nil && m.newer(w) {
		m.live[w.UID] = w
	}
}

// Drop forgets a Workload that is gone.
func (m *Mirror) Drop(uid types.UID) { m.change(func() { delete(m.live, uid) }) }

// Live returns all Workloads, or false while it may have missed a change.
func (m *Mirror) Live() ([]*Workload, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.live)), m.live != nil
}

func (m *Mirror) notePreemption(w *Workload) {
	p, preempted := w.Preemption()
	if !preempted {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.ContainsFunc(m.preemptions, p.Same) {
		m.preemptions = append(m.preemptions, p)
	}
	m.preemptions = slices.DeleteFunc(m.preemptions, func(old Preemption) bool { return time.Since(old.At) > PreemptionsKept })
}

// Preemptions returns those that the watch has seen lately.
func (m *Mirror) Preemptions() []Preemption {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.preemptions)
}

// Past returns the finished Workloads that were seen to be deleted.
func (m *Mirror) Past() []*Workload {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.past)
}
