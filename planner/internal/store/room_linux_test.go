package store

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The limit on the size of a file is the whole process's, so this test must not run in parallel.
func TestAStoreThatCannotGrowIsNoticedUntilItCan(t *testing.T) {
	path := newFile(t)
	s := open(t, path)
	add(t, s, string(noise(2<<20)), 10)
	check := func() error {
		s.room.triedAt = time.Time{}
		return s.CheckWritable(t.Context())
	}
	require.NoError(t, check())

	var was syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &was))
	limitFiles := func(bytes uint64) {
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: was.Max}))
	}
	defer limitFiles(was.Cur)
	limitFiles(3 << 20)
	assert.ErrorContains(t, check(), "no room for another cycle")
	_, err := Inspect(t.Context(), path)
	assert.ErrorContains(t, err, "no room for another cycle")

	limitFiles(1 << 10)
	_, err = Open(t.Context(), newFile(t))
	assert.ErrorContains(t, err, "no room for another cycle", "a sidecar that starts on a full disk")

	limitFiles(was.Cur)
	assert.NoError(t, check())
	_, err = Inspect(t.Context(), path)
	assert.NoError(t, err)
}
