package reconcile

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/object"
)

func TestAPanicFailsOnlyItsPass(t *testing.T) {
	var log strings.Builder
	k := &Reconciler{Fleet: func() *fleet.Fleet { panic("odd") }, Log: slog.New(slog.NewTextHandler(&log, nil))}
	k.Cache = object.NewCache()
	for range 2 {
		_, err := k.Reconcile(t.Context())
		assert.ErrorContains(t, err, "odd")
	}
	assert.Contains(t, log.String(), "bug in Dayahead")
	assert.ErrorContains(t, inParallel([]int{1}, func(int) error { panic("in a goroutine") }), "in a goroutine")
}
