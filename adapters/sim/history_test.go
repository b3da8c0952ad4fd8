package sim

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestTheLimitsOfAReplay(t *testing.T) {
	replay := func(gpus, lastYear int) error {
		job := func(id string, year int) model.Record {
			return model.Record{ID: id, Submitted: time.Date(year, 3, 3, 0, 0, 0, 0, time.UTC), GPUs: 1, Runtime: time.Hour}
		}
		s, err := OnGPUs([]model.Record{job("a", 2026), job("b", lastYear)}, gpus)
		if err == nil {
			_, err = New(s, Options{})
		}
		return err
	}
	assert.NoError(t, replay(1<<20, 2126))
	assert.ErrorContains(t, replay(1<<20+1, 2026), "give 1 to 1048576")
	assert.ErrorContains(t, replay(8, 2127), "from 2026-03-03 to 2127-03-03, which is more than 100 years")
}
