package keeper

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
	k := &Keeper{Fleet: func() *fleet.Fleet { panic("odd") }, Log: slog.New(slog.NewTextHandler(&log, nil))}
	k.Mirror = object.NewMirror()
	for range 2 {
		_, err := k.Pass(t.Context())
		assert.ErrorContains(t, err, "odd")
	}
	assert.Contains(t, log.String(), "bug in Dayahead")
	assert.ErrorContains(t, each([]int{1}, func(int) error { panic("in a goroutine") }), "in a goroutine")
}
