// Package prometheus measures what jobs do with their GPUs, from the metrics of NVIDIA's DCGM exporter.
//
// Start with [Meter.Measure]. It queries each GPU's utilisation and memory in steps of a few minutes (query.go),
// matches the series to nodes and jobs (measurement.go), and adds them up for each job (use.go).
package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"dayahead/model"
)

// Options say where a cluster's metrics are. Only URL is needed.
type Options struct {
	// URL is that of Prometheus, or of another server with its API, without /api/v1.
	URL string
	// Token returns a bearer token. It is called for each request, so a token may be rotated. It may be nil.
	Token func() (string, error)
	// User is the name for basic authentication, which takes the place of a token.
	User string
	// Password returns the password of User. It is called for each request, and may be nil.
	Password func() (string, error)
	// Headers returns further headers for each request, such as a tenant's X-Scope-OrgID. No error shows their values.
	// It may be nil.
	Headers func() (map[string]string, error)
	// Client makes the requests. If it is nil, a default client does.
	Client *http.Client
	// Selector picks the cluster's series from a Prometheus that has several clusters, for example cluster="east".
	Selector string
	// NodeLabel is the label that names a series' node. The default is to try the usual ones.
	NodeLabel string
	// IdleAfter is how long a GPU must do no work to count as idle. The default is [model.DefaultIdleAfter].
	IdleAfter time.Duration
	// Timeout bounds a whole measurement. The default is ten seconds.
	Timeout time.Duration
}

// Meter asks one Prometheus about one cluster. It is safe for concurrent use.
type Meter struct {
	options Options
	base    *url.URL
	client  *http.Client
	// lastAnswer is when Prometheus last gave the GPUs' utilisation without a warning, in Unix seconds. A measurement
	// begins at most IdleAfter before that time, since older gaps in the series will not be filled.
	lastAnswer atomic.Int64
}

// labelMatcher matches one label matcher of PromQL, such as cluster=~"east.*", with any of the three kinds of quotes.
const labelMatcher = "\\s*[A-Za-z_]\\w*\\s*(=|!=|=~|!~)\\s*(\"([^\"\\\\]|\\\\.)*\"|'([^'\\\\]|\\\\.)*'|`[^`]*`)\\s*"

var (
	validSelector = regexp.MustCompile(`^(` + labelMatcher + `(,` + labelMatcher + `)*)?$`)
	validLabel    = regexp.MustCompile(`^([A-Za-z_]\w*)?$`)
)

// Faults returns what is wrong with each option, by the option's key in the configuration. It never quotes the URL,
// which may hold a password.
func (o Options) Faults() map[string]error {
	faults := map[string]error{}
	u, err := url.Parse(o.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		faults["url"] = errors.New("it is not the address of a Prometheus; write http://host:9090 or https://host/prefix, with no password or query; a password goes in password_file")
	}
	switch {
	case o.Password != nil && o.Token != nil:
		faults["user"] = errors.New("a token is set too; keep either the token, or the user and the password")
	case o.Password != nil && (o.User == "" || strings.Contains(o.User, ":")):
		faults["user"] = errors.New("a password needs a user's name, without a colon")
	case o.Password == nil && o.User != "":
		faults["user"] = errors.New("it has no password; set password_file or password_env")
	}
	if !validSelector.MatchString(o.Selector) {
		faults["selector"] = fmt.Errorf(`%q is not a list of label matchers; write one such as cluster="east", without braces`, o.Selector)
	}
	if !validLabel.MatchString(o.NodeLabel) {
		faults["node_label"] = fmt.Errorf("%q is not the name of a label; write one such as Hostname", o.NodeLabel)
	}
	// A query's step is a tenth of IdleAfter, and must be a second or more.
	if o.IdleAfter != 0 && o.IdleAfter < stepsToIdle*time.Second {
		faults["idle_after"] = fmt.Errorf("it is %s; write at least ten times the interval at which the GPUs are scraped, such as 30m", o.IdleAfter)
	}
	if o.Timeout < 0 {
		faults["timeout"] = fmt.Errorf("it is %s; it must be positive", o.Timeout)
	}
	return faults
}

// NewMeter checks the options. It does not contact Prometheus.
func NewMeter(o Options) (*Meter, error) {
	var faults []error
	for name, fault := range o.Faults() {
		faults = append(faults, fmt.Errorf("prometheus: %s: %w", name, fault))
	}
	base, _ := url.Parse(o.URL) // Faults has reported any error.
	if faults != nil {
		return nil, errors.Join(faults...)
	}
	o.IdleAfter = cmp.Or(o.IdleAfter, model.DefaultIdleAfter)
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	client := *cmp.Or(o.Client, &http.Client{})
	// Follow no redirect. It would lead to a sign-in page, which must not get the token.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Meter{options: o, base: base, client: &client}, nil
}

// Check returns how many GPUs have had a sample within the last IdleAfter. It fails if there is none, or if
// Prometheus warns of its answer.
func (m *Meter) Check(ctx context.Context, now time.Time) (gpus int, err error) {
	ctx, cancel := context.WithTimeout(ctx, m.options.Timeout)
	defer cancel()
	busy, err := m.query(ctx, utilisation, grid{first: now, step: m.options.IdleAfter, steps: 1})
	if err == nil && len(busy) == 0 {
		err = m.errNoGPUs()
	}
	// One GPU has a series for each job that it has served.
	seen := map[string]bool{}
	for _, series := range busy {
		if series != nil {
			seen[cmp.Or(string(series.Metric["UUID"]), series.Metric.String())] = true
		}
	}
	return len(seen), err
}

func (m *Meter) errNoGPUs() error {
	return fmt.Errorf("%s has neither %s nor %s with {%s}; check that it scrapes the DCGM exporter",
		m.base, utilisation.oldName, utilisation.newName, m.options.Selector)
}

// Measure returns the use of each of a state's jobs, in their order, with nil for a job of which nothing is known. Each
// result is a new total: the job's earlier Use plus what was measured since. The state is not changed, and the whole
// list is nil if there is no new step to measure. With an error it may still return what it could measure.
func (m *Meter) Measure(ctx context.Context, state *model.State, now time.Time) ([]*model.Use, error) {
	ctx, cancel := context.WithTimeout(ctx, m.options.Timeout)
	defer cancel()
	// A step is the time for which a query gives one value. stepsToIdle of them make up IdleAfter.
	step := (m.options.IdleAfter / stepsToIdle).Truncate(time.Second)
	measuring := newMeasurement(state, now, step, m.options.NodeLabel)
	lastAnswer := time.Unix(min(m.lastAnswer.Load(), now.Unix()), 0)
	// Ask only for the steps since the last answer, and for enough before it to tell whether a GPU is idle.
	measuring.grid = measuring.since(lastAnswer.Add(-stepsToIdle * step))
	if measuring.steps == 0 {
		return nil, nil
	}
	busy, errQuery := m.query(ctx, utilisation, measuring.grid)
	if len(busy) == 0 {
		return nil, cmp.Or(errQuery, m.errNoGPUs())
	}
	// After an answer with a warning, the next measurement asks again for what may have been missing.
	if errQuery == nil {
		m.lastAnswer.Store(now.Unix())
	}
	errBusy := measuring.addUtilisation(busy)
	used, errMemory := m.query(ctx, memory, measuring.grid)
	measuring.addMemory(used)
	return measuring.uses(), cmp.Or(errQuery, errBusy, errMemory)
}
