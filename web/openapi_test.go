package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// description is the served OpenAPI document, made strict: a field that it does not name is a fault.
func description(s *site) *openapi3.T {
	s.t.Helper()
	doc, err := openapi3.NewLoader().LoadFromData([]byte(s.ask("", "GET /api/v1/openapi.yaml").body))
	require.NoError(s.t, err)
	require.NoError(s.t, doc.Validate(s.t.Context()))
	for _, schema := range doc.Components.Schemas {
		schema.Value.AdditionalProperties.Has = new(false)
	}
	return doc
}

func assertFits(t *testing.T, schema *openapi3.SchemaRef, body, what string) {
	t.Helper()
	var value any
	require.NoError(t, json.Unmarshal([]byte(body), &value), what)
	assert.NoError(t, schema.Value.VisitJSON(value), what)
}

func TestTheDescriptionHasExactlyTheRoutes(t *testing.T) {
	s := newSite(t, withTokens(t))
	var served, described []string
	require.NoError(t, chi.Walk(s.server.routes(), func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if pages[path] == "" && path != "/assets/*" {
			served = append(served, method+" "+path)
		}
		return nil
	}))
	for path, item := range description(s).Paths.Map() {
		for method, operation := range item.Operations() {
			described = append(described, method+" "+path)
			refused := s.ask("", method+" "+strings.ReplaceAll(path, "{id}", "1")).status == http.StatusUnauthorized
			assert.Equal(t, operation.Security == nil, refused, "%s needs a sign-in if it says so", path)
		}
	}
	assert.ElementsMatch(t, described, served)
}

func TestTheAnswersFitTheDescription(t *testing.T) {
	s := newSite(t, withTokens(t))
	doc, router, succeeded := description(s), s.server.routes(), map[*openapi3.Operation]bool{}
	expect := func(status int, token, line string) {
		t.Helper()
		parts := append(strings.SplitN(line, " ", 3), "")
		path, _, _ := strings.Cut(parts[1], "?")
		method := strings.Replace(parts[0], http.MethodHead, http.MethodGet, 1)
		operation := doc.Paths.Value(router.Find(chi.NewRouteContext(), method, path)).GetOperation(method)
		r := s.ask(token, line)
		require.Equal(t, status, r.status, "%s: %s", path, r.body)
		require.NotNil(t, operation.Responses.Status(status), "%s does not list %d", path, status)
		content := operation.Responses.Status(status).Value.Content.Get(r.header.Get("Content-Type"))
		require.NotNil(t, content, "%s does not list %s", path, r.header.Get("Content-Type"))
		if r.header.Get("Content-Type") == "application/json" {
			assertFits(t, content.Schema, r.body, path)
		}
		if status == http.StatusOK && parts[2] != "" {
			assertFits(t, operation.RequestBody.Value.Content.Get("application/json").Schema, parts[2], line)
		}
		succeeded[operation] = succeeded[operation] || status == http.StatusOK
	}
	const submit = `POST /api/v1/what-if {"submit": {"gpus": 8, "limit": "1h"}}`
	for _, line := range []string{"GET /readyz", "GET /api/v1/plan", "GET /api/v1/timeline", "GET /api/v1/jobs/4711/why", "GET /api/v1/teams", "GET /api/v1/queue", submit} {
		expect(http.StatusServiceUnavailable, viewer, line)
	}

	first := s.step(0).pauseAdvice().ID
	expect(http.StatusOK, viewer, "GET /api/v1/advice")
	expect(http.StatusOK, operator, fmt.Sprintf("POST /api/v1/advice/%d/reject", first))
	expect(http.StatusConflict, operator, fmt.Sprintf("POST /api/v1/advice/%d/approve", first))
	s = newSite(t, withTokens(t))
	expect(http.StatusOK, operator, fmt.Sprintf("POST /api/v1/advice/%d/approve", s.step(0).pauseAdvice().ID))
	expect(http.StatusOK, operator, "POST /api/v1/replan")
	s.step(time.Second).step(30 * time.Minute)
	for _, path := range []string{
		"status", "plan", "plan?cycle=1", "snapshot", "summary", "timeline", "timeline?cycle=1", "score", "cycles", "jobs/4711/why",
		"jobs/west%2Fdoomed/why", "advice?show=all", "advice/1", "journal?limit=5", "report", "report.csv?days=1", "openapi.yaml",
		"teams", "usage?show=all", "queue", "queue?user=nobody",
	} {
		expect(http.StatusOK, viewer, "GET /api/v1/"+path)
	}
	for _, line := range []string{
		"HEAD /api/v1/updates", "GET /metrics", "GET /healthz", "GET /readyz", "GET /api/v1/timeline", "GET /api/v1/score", submit,
		`POST /api/v1/what-if {"add_racks": {"gpu": 1}}`, `POST /api/v1/what-if {"lose_nodes": ["gpu-r00n1"]}`,
	} {
		expect(http.StatusOK, member, line)
	}
	for status, lines := range map[int][]string{
		http.StatusBadRequest: {
			"GET /api/v1/plan?cycle=x", "GET /api/v1/journal?limit=0", "GET /api/v1/advice?show=some", "GET /api/v1/report?days=99",
			"GET /api/v1/usage?show=some",
			"POST /api/v1/what-if {}", "POST /api/v1/what-if", `POST /api/v1/what-if {"sumbit": 1}`, `POST /api/v1/what-if {"add_racks": {"none": 1}}`,
		},
		http.StatusNotFound:              {"GET /api/v1/score?cycle=99", "GET /api/v1/jobs/none/why", "GET /api/v1/advice/x", "POST /api/v1/advice/99/approve"},
		http.StatusRequestEntityTooLarge: {"POST /api/v1/what-if " + strings.Repeat(" ", maxBodyBytes+1)},
	} {
		for _, line := range lines {
			expect(status, operator, line)
		}
	}
	expect(http.StatusUnauthorized, "unknown", "GET /api/v1/plan")
	expect(http.StatusForbidden, viewer, "POST /api/v1/replan")
	require.True(t, s.server.whatIfLimit.TryAcquire(maxWhatIfs))
	expect(http.StatusTooManyRequests, viewer, submit)

	for path, item := range doc.Paths.Map() {
		for _, operation := range item.Operations() {
			assert.True(t, succeeded[operation], "%s is not tried here", path)
		}
	}
}
