package keeper

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATryRaisesTheQuotaOnce(t *testing.T) {
	a, b := ask{new(attempt), 8}, ask{new(attempt), 4}
	assert.Equal(t, 24, allow(16, []ask{a}))
	assert.Equal(t, 24, allow(24, []ask{a}), "another job took it")
	assert.Equal(t, 28, allow(24, []ask{a, b}), "a second heir adds only its own")
	assert.Equal(t, 28, allow(28, []ask{a}), "that one is admitted")
	assert.Equal(t, 8, allow(0, []ask{a}), "what others give back is not left open")
	a.end()
	assert.Equal(t, 16, allow(8, []ask{a}), "the next try begins anew")
}
