package render

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestProgressHasAnEstimateFromTheFirstSecondOffATerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		bar := NewProgressBar(&log)
		bar.Show("greedy", 0.5)
		bar.Show("dayahead", 0.01)
		bar.Show("sacct", 0)
		time.Sleep(2 * time.Second)
		bar.Show("greedy", 1)
		bar.Show("dayahead", 0.25)
		time.Sleep(2 * time.Second)
		bar.Close()
		assert.Equal(t, "greedy 50%, about 1s left; dayahead 1%, about 1m39s left; sacct for 1s so far\n"+
			"dayahead 25%, about 9s left; sacct for 3s so far\n", log.String())
	})
}
