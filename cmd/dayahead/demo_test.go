package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner"
)

func TestTheDemoPlansAFullClusterAndGoesOn(t *testing.T) {
	p := newUser(t).start("demo --listen 127.0.0.1:0 --speed 3600")
	url := address.FindString(p.await("Open"))
	p.await("Planned for Tue 14:00")
	assert.Contains(t, fetch(t, url), "fictional")
	plan, err := model.ReadPlan(strings.NewReader(fetch(t, url+"api/v1/plan")))
	require.NoError(t, err)
	assert.Greater(t, len(plan.Jobs), 100, "the warm-up leaves a queue")
	p.await("Planned for Tue 14:")
	p.stop(os.Interrupt)
}

func TestAdviceCanBeApprovedInTheDemo(t *testing.T) {
	u := newUser(t)
	p := u.start("demo --listen 127.0.0.1:0 --mode advisor --speed 1")
	url := address.FindString(p.await("Open"))
	p.await("Planned for")
	var open []planner.Advice
	require.NoError(t, json.Unmarshal([]byte(fetch(t, url+"api/v1/advice")), &open))
	require.NotEmpty(t, open)
	advice := fmt.Sprintf("%sapi/v1/advice/%d", url, open[0].ID)
	reply, err := http.Post(advice+"/approve", "", nil)
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	for state := planner.AdviceApproved; state == planner.AdviceApproved; state = open[0].State {
		time.Sleep(50 * time.Millisecond)
		require.NoError(t, json.Unmarshal([]byte(fetch(t, advice)), &open[0]))
	}
	assert.Equal(t, planner.AdviceApplied, open[0].State, open[0].Detail)

	printed := u.succeeds("report --server " + url)
	assert.Regexp(t, `DAY +CYCLES.*\n2026-03-03 +\d`, printed)
	assert.Regexp(t, `(?s)TEAM +DELIVERED.*No budgets are set.*TEAM +RUNS +REQUESTED.*\nall +\d+ [^\n]* unknown `, printed)
	u.fails("report --jobs 0", "give 1 to 1000")
	assert.Regexp(t, `^date,cycles,.*\n2026-03-03,`, u.succeeds("report --csv --server "+url))
	u.fails("report --days 0", "give 1 to 31")
	p.stop(os.Interrupt)
}
