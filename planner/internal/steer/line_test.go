package steer

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

// A GPU that comes free fits none of the large jobs, so the small ones must be in order too.
func TestUnderBudgetsASmallJobIsBoostedBehindAFullLineOfLargeOnes(t *testing.T) {
	queue := make([]waiter, lineLength, lineLength+2)
	queue = append(queue, waiter{priority: 100}, waiter{priority: 9000})
	v := viewOf("", queue...)
	v.Snapshot.Teams = map[string]model.Team{"a": {}}
	for i := range lineLength {
		v.Jobs[i].Planned.Weight = new(1.0)
	}
	inTurn, markedUrgent := &v.Jobs[lineLength], &v.Jobs[lineLength+1]
	inTurn.Planned.Weight = new(0.5)
	for _, small := range []*Job{inTurn, markedUrgent} {
		small.Planned.GPUsPerNode, small.Observed.GPUsPerNode = 1, 1
	}

	var boosted []model.JobID
	for _, move := range Moves(v) {
		for _, a := range move.Actions {
			if a.Kind == model.ActionPriority {
				boosted = append(boosted, a.Job)
			}
		}
	}
	assert.Contains(t, boosted, inTurn.Observed.ID)
}
