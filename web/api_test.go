package web

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
	"dayahead/web/internal/view"
)

func TestTheServedPlanIsValidForTheServedSnapshot(t *testing.T) {
	s := newSite(t, Config{}).step(0)
	snapshot, err := model.ReadSnapshot(strings.NewReader(s.ask("", "GET /api/v1/snapshot").body))
	require.NoError(t, err)
	plan, err := model.ReadPlan(strings.NewReader(s.ask("", "GET /api/v1/plan").body))
	require.NoError(t, err)
	problem, err := model.NewProblem(snapshot)
	require.NoError(t, err)
	v := problem.Check(plan)
	require.NoError(t, v.Err())
	summary := document[view.Summary](s, "", "GET /api/v1/summary")
	assert.Equal(t, []int{v.Late, v.Paused, v.Deferred, 2, 3}, []int{summary.Late, summary.Paused, summary.Deferred, summary.Running, summary.Waiting})
	assert.Contains(t, s.ask("", "GET /metrics").body, `dayahead_jobs{state="late"} 1`)
	assert.Contains(t, s.ask("", "GET /metrics").body, "dayahead_plan_starved ")
}

func TestAnApprovalIsStoredAndThePlannerAppliesIt(t *testing.T) {
	s := newSite(t, withTokens(t)).step(0)
	path, reads := fmt.Sprintf("/api/v1/advice/%d", s.pauseAdvice().ID), s.reads.Load()
	document[planner.Explanation](s, viewer, "GET /api/v1/jobs/urgent/why")
	document[planner.Answer](s, viewer, `POST /api/v1/what-if {"submit": {"gpus": 8}}`)
	assert.Equal(t, planner.AdviceApproved, document[planner.Advice](s, operator, "POST "+path+"/approve").State)
	assert.Equal(t, reads, s.reads.Load(), "no request reaches the scheduler")
	assert.Empty(t, document[[]planner.Write](s, viewer, "GET /api/v1/journal"))

	s.step(time.Second)
	assert.Equal(t, planner.AdviceApplied, document[planner.Advice](s, viewer, "GET "+path).State)
	writes := document[[]planner.Write](s, viewer, "GET /api/v1/journal")
	require.NotEmpty(t, writes)
	assert.Equal(t, "ops", writes[0].ApprovedBy)
}

func TestReadinessFollowsTheCycles(t *testing.T) {
	s := newSite(t, Config{})
	assert.Contains(t, s.ask("", "GET /readyz").body, "first plan")
	assert.Equal(t, http.StatusOK, s.step(0).ask("", "GET /readyz").status)
	s.elapsed.Add(int64(36 * time.Minute))
	assert.Contains(t, s.ask("", "GET /readyz").body, "stale")
	s.cutOff.Store(true)
	assert.Contains(t, s.step(0).ask("", "GET /readyz").body, "made no plan")
	assert.Contains(t, s.ask("", "GET /metrics").body, "dayahead_cycle_failed 1")
	assert.Equal(t, http.StatusOK, s.ask("", "GET /healthz").status)
	assert.Equal(t, http.StatusOK, s.ask("", "GET /api/v1/plan").status, "the last plan stays")
	assert.Contains(t, s.ask("", "GET /api/v1/plan?cycle=2").body, "made no plan")
}

func TestUpdatesTellOfANewPlan(t *testing.T) {
	s := newSite(t, Config{})
	response, err := http.Get(s.url + "/api/v1/updates")
	require.NoError(t, err)
	defer response.Body.Close()
	events := bufio.NewScanner(response.Body)
	require.True(t, events.Scan())
	assertFits(t, description(s).Components.Schemas["Status"], strings.TrimPrefix(events.Text(), "data: "), "the first event")
	assert.NotContains(t, events.Text(), `"cycle"`)
	s.step(0)
	for !strings.Contains(events.Text(), `"cycle":1`) {
		require.True(t, events.Scan())
	}
}

func TestTheReportCountsAJobOnceADay(t *testing.T) {
	s := newSite(t, Config{}).step(0)
	for range 2 {
		document[shadow.Daily](s.step(30*time.Minute), "", "GET /api/v1/report")
	}
	s.cutOff.Store(true)
	s.step(30 * time.Minute).cutOff.Store(false)
	s.step(10 * time.Hour).step(20 * time.Hour)

	daily, err := shadow.NewReporter(s.server.options.Planner, time.UTC).Daily(t.Context(), s.now(), 2)
	require.NoError(t, err)
	require.Len(t, daily.Days, 2)
	day := daily.Days[1]
	assert.Equal(t, []any{"2026-03-03", 5, 1, 3, 1}, []any{day.Date, day.Cycles, day.Failed, day.Earlier + day.Later + day.Same + day.NoEstimate, day.Pauses})
	assert.Equal(t, 3, daily.Starts.Jobs)
	assert.Equal(t, daily.Starts, document[shadow.Daily](s, "", "GET /api/v1/report").Starts, "reading in steps gives the same")
	assert.Len(t, document[shadow.Daily](s, "", "GET /api/v1/report?days=1").Days, 1)
}

func TestTheWebhookIsToldOnceAndAgainAfterAFailure(t *testing.T) {
	var bodies []string
	status := http.StatusBadGateway
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies = append(bodies, string(body))
		w.WriteHeader(status)
	}))
	defer receiver.Close()
	s := newSite(t, Config{}).step(0)
	server := &Server{options: s.server.options, metrics: s.server.metrics}
	server.options.Config.Webhook = receiver.URL
	hook, schema := newWebhook(server), description(s).Components.Schemas["WebhookNotice"]
	told := func() map[string]notice {
		bodies = nil
		server.storeState.Store(s.server.storeState.Load())
		hook.postNewAlerts(t.Context())
		notices := map[string]notice{}
		for _, body := range bodies {
			assertFits(t, schema, body, "a notice")
			var n notice
			require.NoError(t, json.Unmarshal([]byte(body), &n))
			notices[n.Event] = n
		}
		return notices
	}
	assert.Len(t, told(), 2)
	assert.True(t, hook.retryAt.After(time.Now().Add(-time.Minute)), "it backs off")
	status, hook.retryAt = http.StatusOK, time.Time{}
	notices := told()
	assert.Equal(t, []string{"west/doomed"}, notices["deadline_at_risk"].IDs)
	assert.Contains(t, notices["advice_waiting"].Text, "urgent")
	assert.Empty(t, told())

	s.cutOff.Store(true)
	s.step(30 * time.Minute)
	assert.Contains(t, told()["cycle_failed"].Text, "connection refused")
	s.step(30 * time.Minute)
	assert.Empty(t, told(), "a failure that lasts is told once")
	assert.Equal(t, "&lt;!channel&gt; @\u200ball x", chatMarkup.Replace("<!channel> @all\nx"))
}

func TestAnAnswerThatRunsOutOfTimeSaysSo(t *testing.T) {
	s := newSite(t, Config{})
	recorder := httptest.NewRecorder()
	s.server.fail(recorder, httptest.NewRequest(http.MethodPost, "/api/v1/what-if", nil), fmt.Errorf("search: %w", context.DeadlineExceeded))
	assert.Equal(t, http.StatusServiceUnavailable, recorder.Code)
	assert.Contains(t, recorder.Body.String(), "took too long")
	assert.NotEmpty(t, recorder.Header().Get("Retry-After"))
}
