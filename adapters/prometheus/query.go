package prometheus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	metrics "github.com/prometheus/common/model"
)

// grid is the evenly spaced times at which a range query is evaluated. Step i is the time from end(i-1) to end(i),
// and first is the end of step 0.
type grid struct {
	first time.Time
	step  time.Duration
	steps int
}

func (g grid) end(i int) time.Time { return g.first.Add(time.Duration(i) * g.step) }

// since returns the grid without the steps that end before a time.
func (g grid) since(t time.Time) grid {
	for g.steps > 0 && g.first.Before(t) {
		g.first = g.end(1)
		g.steps--
	}
	return g
}

// index returns the step that ends at a time, and false if none does.
func (g grid) index(t time.Time) (int, bool) {
	i := int(t.Sub(g.first) / g.step)
	return i, i >= 0 && i < g.steps && g.end(i).Equal(t)
}

// query returns a value of each series of a metric for each step of a grid. If Prometheus warns of its answer, which
// may then be partial, query returns both the series and an error.
func (m *Meter) query(ctx context.Context, of metric, g grid) (metrics.Matrix, error) {
	target := m.base.JoinPath("api/v1/query_range")
	endpoint := target.String()
	seconds := strconv.Itoa(int(g.step.Seconds()))
	target.RawQuery = url.Values{
		"query": {of.expression(m.options.Selector, seconds)},
		"start": {strconv.FormatInt(g.first.Unix(), 10)},
		"end":   {strconv.FormatInt(g.end(g.steps-1).Unix(), 10)},
		"step":  {seconds},
	}.Encode()
	matrix, err := m.get(ctx, target.String())
	// Unwrap a url.Error, whose text would repeat the whole query.
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	switch {
	case err == nil:
		return matrix, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("GET %s: no answer in %s; if Prometheus is up, raise the timeout", endpoint, m.options.Timeout)
	}
	return matrix, fmt.Errorf("GET %s: %w", endpoint, err)
}

// get requests a query's URL, with the credentials if there are any, and decodes the response.
func (m *Meter) get(ctx context.Context, target string) (metrics.Matrix, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	hide, err := m.options.authorise(request)
	if err != nil {
		return nil, err
	}
	response, err := m.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(body) > maxAnswerBytes:
		return nil, errors.New("the answer is too large; narrow it with a selector")
	}
	return decode(response.StatusCode, body, hide)
}

// decode returns the series in a response, or an error that says what to check. With Prometheus's warnings it returns
// both. hide takes the secrets out of any text that is quoted, since a proxy's error page may echo the request.
func decode(status int, body []byte, hide *strings.Replacer) (metrics.Matrix, error) {
	var reply struct {
		Status, Error string
		Warnings      []string
		Data          struct {
			ResultType string
			Result     metrics.Matrix
		}
	}
	if err := answerLimits.Check(body); err != nil {
		return nil, fmt.Errorf("HTTP %d: the answer is too large: %w", status, err)
	}
	quote := func(text string) string { return fmt.Sprintf("%.200q", strings.TrimSpace(hide.Replace(text))) }
	err := json.Unmarshal(body, &reply)
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return nil, fmt.Errorf("HTTP %d: %s: the token is missing, wrong or has expired, or the server wants a password or a tenant; "+
			"set token_file, or user and password_file, or headers", status, quote(string(body)))
	case reply.Error != "":
		return nil, fmt.Errorf("HTTP %d: %s", status, quote(reply.Error))
	case err != nil || status != http.StatusOK || reply.Status != "success" || reply.Data.ResultType != "matrix":
		return nil, fmt.Errorf("HTTP %d: %s is no answer to a query; check that the url is that of a Prometheus", status, quote(string(body)))
	case len(reply.Warnings) > 0:
		return reply.Data.Result, fmt.Errorf("the answer may be partial, since Prometheus warns: %s", quote(strings.Join(reply.Warnings, "; ")))
	}
	return reply.Data.Result, nil
}
