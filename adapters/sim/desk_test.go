package sim

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

// eager tries to start every job that it has heard of, whenever it is called.
type eager struct{ known []*Ticket }

func (e *eager) Dispatch(d Desk, changed []*Ticket) {
	e.known = append(e.known, changed...)
	for _, t := range e.known {
		d.Start(t, t.Allowed[0], hour)
	}
}

func TestADispatcherWaitsOutARequeue(t *testing.T) {
	s, err := OnGPUs([]model.Record{{ID: "a", Submitted: scenarioEpoch, GPUs: 8, Runtime: time.Hour}}, 16)
	require.NoError(t, err)
	c, err := New(s, Options{Dispatcher: &eager{}})
	require.NoError(t, err)
	c.Advance(scenarioEpoch.Add(time.Minute))
	c.fail(c.tickets["a"].heldNodes[0])
	c.Advance(scenarioEpoch.Add(2 * time.Hour))

	runs := c.Log().Runs
	require.Len(t, runs, 2)
	assert.Equal(t, requeueWait*time.Second, runs[1].Start.Sub(runs[0].End))
}
