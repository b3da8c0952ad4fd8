package prometheus_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/prometheus"
	"dayahead/model"
)

var noon = time.Date(2026, 3, 3, 12, 0, 0, 0, time.UTC)

const token = "a-secret-token"

func running(id string, since time.Time, each int, nodes ...string) model.Observed {
	o := model.Observed{ID: model.JobID{ID: id}, Phase: model.PhaseRunning, Started: since}
	for _, node := range nodes {
		o.Holds = append(o.Holds, model.Hold{Node: node, GPUs: each})
	}
	return o
}

// ask measures against a stand-in, for faults that a real Prometheus cannot be made to have, and for hours that a test cannot wait.
func ask(t *testing.T, timeout time.Duration, handler http.HandlerFunc, jobs ...model.Observed) ([]*model.Use, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	if handler == nil {
		server.Close()
	}
	meter, err := prometheus.NewMeter(prometheus.Options{URL: server.URL, Timeout: timeout, Token: func() (string, error) { return token, nil }})
	require.NoError(t, err)
	return meter.Measure(t.Context(), &model.State{Jobs: jobs}, noon)
}

func TestNonsenseIsAnErrorAndNoUse(t *testing.T) {
	reply := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, strings.ReplaceAll(body, "ECHO", r.Header.Get("Authorization")), status)
		}
	}
	matrix := func(result string) http.HandlerFunc {
		return reply(http.StatusOK, `{"status": "success", "data": {"resultType": "matrix", "result": [`+result+`]}}`)
	}
	const gpu = `{"metric": {"Hostname": "n1", "gpu": "0"}, "values": `
	for want, handler := range map[string]http.HandlerFunc{
		"the answer is too large": func(w http.ResponseWriter, _ *http.Request) {
			for chunk, err := make([]byte, 1<<20), error(nil); err == nil; {
				_, err = w.Write(chunk)
			}
		},
		"connection refused":        nil,
		`"<html>" is no answer`:     reply(http.StatusOK, "<html>"),
		`"bad Bearer [token]"`:      reply(http.StatusBadGateway, "bad ECHO"),
		"the token is missing":      reply(http.StatusUnauthorized, ""),
		`"too many samples"`:        reply(http.StatusUnprocessableEntity, `{"status": "error", "error": "too many samples"}`),
		"HTTP 302":                  func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
		"is no answer to a query":   matrix(gpu + `[[1, {}]]}`),
		"no series of":              matrix(`null, {}`),
		"4 values of":               matrix(fmt.Sprintf(gpu+`[[%d, "NaN"], [%[1]d, "-1"], [%[1]d, "101"], [1, "50"]]}`, noon.Unix())),
		"scrapes the DCGM exporter": matrix(""),
	} {
		uses, err := ask(t, 5*time.Minute, handler, running("1", noon.Add(-time.Hour), 1, "n1"))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), token)
		assert.True(t, uses == nil || uses[0] == nil, want)
	}
	_, err := ask(t, 50*time.Millisecond, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, running("1", noon.Add(-time.Hour), 1, "n1"))
	assert.ErrorContains(t, err, "no answer in 50ms")
}

// busyUntil serves one GPU that is fully busy up to a time, and then idle.
func busyUntil(until time.Time) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		number := func(name string) int64 {
			n, _ := strconv.ParseInt(r.FormValue(name), 10, 64)
			return n
		}
		var values []string
		for at := number("start"); at <= number("end"); at += number("step") {
			values = append(values, fmt.Sprintf(`[%d, "%d"]`, at, map[bool]int{true: 100}[at <= until.Unix()]))
		}
		fmt.Fprintf(w, `{"status": "success", "data": {"resultType": "matrix", "result": [{"metric": {"instance": "n1:9400", "gpu": "0"}, "values": [%s]}]}}`,
			strings.Join(values, ","))
	}
}

func TestAWarningComesWithWhatWasMeasured(t *testing.T) {
	uses, err := ask(t, 0, func(w http.ResponseWriter, r *http.Request) {
		whole := httptest.NewRecorder()
		busyUntil(noon)(whole, r)
		fmt.Fprint(w, strings.Replace(whole.Body.String(), "{", `{"warnings": ["store b is down"], `, 1))
	}, running("1", noon.Add(-time.Hour), 1, "n1"))
	require.ErrorContains(t, err, `Prometheus warns: "store b is down"`)
	assert.InDelta(t, 1, uses[0].Busy, 1e-9)
}

func TestAJobGetsOnlyItsOwnTimeOnANode(t *testing.T) {
	handover := noon.Add(-time.Hour)
	first, second := running("first", noon.Add(-3*time.Hour), 1, "n1"), running("second", handover, 1, "n1")
	first.Phase, first.Ended = model.PhaseEnded, handover
	first.Use = &model.Use{Source: "prometheus", Until: noon.Add(-90 * time.Minute), Measured: 1.5, Busy: 0.25}
	uses, err := ask(t, 0, busyUntil(handover), first, second, model.Observed{Phase: model.PhaseWaiting})
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{2, 0.75, 1, 0}, []float64{uses[0].Measured, uses[0].Busy, uses[1].Measured, uses[1].Busy}, 1e-9)
	assert.Nil(t, uses[0].Idle)
	assert.Equal(t, &model.Idle{GPUs: 1, For: model.Duration(30 * time.Minute)}, uses[1].Idle)
	assert.Nil(t, uses[2])

	for since, idle := range map[time.Duration]bool{27 * time.Minute: false, 30 * time.Minute: true} {
		uses, err = ask(t, 0, busyUntil(noon.Add(-since)), second)
		require.NoError(t, err)
		assert.Equal(t, idle, uses[0].Idle != nil, since)
	}
}

func TestAJobThatStaysUnknownDoesNotMakeEveryQueryLong(t *testing.T) {
	starts := make(chan string, 4)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		starts <- r.FormValue("start")
		busyUntil(noon)(w, r)
	}))
	defer server.Close()
	meter, err := prometheus.NewMeter(prometheus.Options{URL: server.URL})
	require.NoError(t, err)
	weekAgo := noon.AddDate(0, 0, -7)
	state := &model.State{Jobs: []model.Observed{running("one", weekAgo, 1, "n1"), running("other", weekAgo, 1, "n1")}}
	for i, reach := range []time.Duration{237 * time.Minute, 30 * time.Minute} {
		_, err := meter.Measure(t.Context(), state, noon.Add(time.Duration(i)*time.Hour))
		require.NoError(t, err)
		want := strconv.FormatInt(noon.Add(-reach).Unix(), 10)
		assert.Equal(t, []string{want, want}, []string{<-starts, <-starts})
	}
}

func TestBadOptionsAreExplained(t *testing.T) {
	const url = "http://127.0.0.1:9090"
	for want, o := range map[string]prometheus.Options{
		"url: it is not the address": {URL: "http://ann:secret@127.0.0.1"},
		"without braces":             {URL: url, Selector: `{cluster="east"}`},
		"not the name of a label":    {URL: url, NodeLabel: "a b"},
		"at least ten times":         {URL: url, IdleAfter: time.Second},
		"must be positive":           {URL: url, Timeout: -1},
	} {
		_, err := prometheus.NewMeter(o)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}
