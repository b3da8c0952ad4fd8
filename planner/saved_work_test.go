package planner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func TestAPausedJobsWorkCountsWhereTheSchedulerDoesNotTellIt(t *testing.T) {
	w := newWorld(t).site("home", "H100", 1).submit("long", 0, 8, 20*hour, checkpoints).submit("urgent", 3*hour, 8, 2*hour, dueIn(150*minute))
	var truth time.Duration
	w.edit = func(_ *model.State, o *model.Observed) { truth, o.Earlier = max(truth, o.Earlier), 0 }
	w.run(true, 6*hour)
	require.Len(t, w.runsOf("long"), 2)
	assert.InDelta(t, truth, w.last.States[0].Jobs[0].Earlier, float64(5*minute))
	assert.Greater(t, truth, 6*hour)
}

func TestTheMarginCoversTheLimitOfAJobThatItsSchedulerWouldCancel(t *testing.T) {
	o := newLab("c").job("1", limit(10*hour), func(o *model.Observed) { o.Earlier, o.Deadline = 9*hour, nine.Add(day) }).pool("p", "A100", 1)
	job := snapshotOf(t, DefaultConfig(), o).Jobs[0]
	assert.Equal(t, model.Duration(hour), job.Work)
	assert.Greater(t, job.Work+job.DeadlineMargin, model.Duration(10*hour))
}
