package reconcile

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATryRaisesTheQuotaOnce(t *testing.T) {
	a, b := rentRequest{new(attempt), 8}, rentRequest{new(attempt), 4}
	assert.Equal(t, 24, rentQuotaFor(16, []rentRequest{a}))
	assert.Equal(t, 24, rentQuotaFor(24, []rentRequest{a}), "another job took it")
	assert.Equal(t, 28, rentQuotaFor(24, []rentRequest{a, b}), "a second recipient adds only its own")
	assert.Equal(t, 28, rentQuotaFor(28, []rentRequest{a}), "that one is admitted")
	assert.Equal(t, 8, rentQuotaFor(0, []rentRequest{a}), "what others give back is not left open")
	a.end()
	assert.Equal(t, 16, rentQuotaFor(8, []rentRequest{a}), "the next try begins anew")
}
