//go:build e2e

package kueuelab

import (
	"encoding/json"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Admissions has the times of each Job, by "namespace/name". It is safe for concurrent use.
type Admissions struct {
	mu               sync.Mutex
	queued, admitted map[string]time.Time
}

// WatchAdmissions follows the Workloads from now on, since each shows only its latest admission.
func (l *Lab) WatchAdmissions(t testing.TB) *Admissions {
	t.Helper()
	watcher, err := l.resource("workloads", "").Watch(t.Context(), meta.ListOptions{})
	require.NoError(t, err)
	t.Cleanup(watcher.Stop)
	a := &Admissions{queued: map[string]time.Time{}, admitted: map[string]time.Time{}}
	go func() {
		for event := range watcher.ResultChan() {
			var w Object
			text, _ := json.Marshal(event.Object) // It has just been decoded from JSON.
			if json.Unmarshal(text, &w) == nil && len(w.OwnerReferences) > 0 {
				a.note(w)
			}
		}
	}()
	return a
}

func (a *Admissions) note(w Object) {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := w.Namespace + "/" + w.OwnerReferences[0].Name
	if a.queued[id].IsZero() {
		a.queued[id] = time.Now()
	}
	if w.Is("Admitted") && a.admitted[id].IsZero() {
		a.admitted[id] = w.Since("Admitted")
	}
}

// Queued returns when Kueue made each Job's Workload.
func (a *Admissions) Queued() map[string]time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return maps.Clone(a.queued)
}

// First returns the first admission of each Job that has had one.
func (a *Admissions) First() map[string]time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return maps.Clone(a.admitted)
}
