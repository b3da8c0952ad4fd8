package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPoolerThatSharesSessionsIsNoticed(t *testing.T) {
	assert.NoError(t, checkProcesses(func(conn int) (int, error) { return 100 + conn, nil }))
	for _, sessions := range []int{1, 2, 3, 50} {
		queries := 0
		err := checkProcesses(func(int) (int, error) {
			queries++
			return 100 + queries%sessions, nil
		})
		assert.ErrorIs(t, err, errSharedSessions, sessions)
	}
}
