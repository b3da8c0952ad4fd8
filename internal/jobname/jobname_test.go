package jobname_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/internal/jobname"
	"dayahead/internal/outlook"
	"dayahead/model"
)

func TestTheLaterReadDecidesWhetherAJobIsKnown(t *testing.T) {
	nine := time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)
	forecasts := &outlook.Report{At: nine, Jobs: []outlook.Job{{ID: "1"}}}
	snapshot := &model.Snapshot{Jobs: []model.Job{{ID: "1"}, {ID: "2"}}}

	jobs, _ := jobname.Known(forecasts, snapshot, nine.Add(-time.Minute))
	assert.Equal(t, forecasts.Jobs, jobs, "job 2 has ended since the plan")
	jobs, _ = jobname.Known(forecasts, snapshot, nine.Add(time.Minute))
	assert.Equal(t, []outlook.Job{{ID: "1"}, {ID: "2"}}, jobs, "job 2 came after the forecasts")
}

func TestAnArrayIsListedOnceAmongJobsOfOneName(t *testing.T) {
	_, err := jobname.Find([]outlook.Job{{ID: "7_1", Name: "sweep"}, {ID: "7_2", Name: "sweep"}, {ID: "9", Name: "sweep"}}, "sweep", 1)
	assert.EqualError(t, err, "write 7 or 9")
}
