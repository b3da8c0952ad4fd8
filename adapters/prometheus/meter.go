// Package prometheus measures what jobs do with their GPUs, from the metrics of NVIDIA's DCGM exporter.
package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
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
	// Client may be nil.
	Client *http.Client
	// Selector picks the cluster's series where a Prometheus has several clusters': cluster="east".
	Selector string
	// NodeLabel is the label that names a series' node. The default is to try the usual ones.
	NodeLabel string
	// IdleAfter is [model.DefaultIdleAfter] by default.
	IdleAfter time.Duration
	// Timeout bounds a whole measurement. The default is ten seconds, which a search takes anyway.
	Timeout time.Duration
}

// Meter asks one Prometheus about one cluster. It is safe for concurrent use.
type Meter struct {
	options Options
	base    *url.URL
	client  *http.Client
	// answered is when Prometheus last did, in seconds since 1970. What it did not know then is not asked for again.
	answered atomic.Int64
}

// The exporter's metrics: percent of the time, and MiB.
const (
	utilisation = "DCGM_FI_DEV_GPU_UTIL"
	memory      = "DCGM_FI_DEV_FB_USED"
)

// A step is a tenth of IdleAfter, and one measurement goes back at most mostSteps.
const (
	stepsToIdle = 10
	mostSteps   = 80
)

const matcher = "\\s*[A-Za-z_]\\w*\\s*(=|!=|=~|!~)\\s*(\"([^\"\\\\]|\\\\.)*\"|'([^'\\\\]|\\\\.)*'|`[^`]*`)\\s*"

var (
	selectorShape = regexp.MustCompile(`^(` + matcher + `(,` + matcher + `)*)?$`)
	labelShape    = regexp.MustCompile(`^([A-Za-z_]\w*)?$`)
)

// Faults says, by the option's name in the configuration, what is wrong. It quotes no URL, which may hold a password.
func (o Options) Faults() map[string]error {
	faults := map[string]error{}
	if u, err := url.Parse(o.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		faults["url"] = errors.New("it is not the address of a Prometheus; write http://host:9090 or https://host/prefix, with no password or query")
	}
	if !selectorShape.MatchString(o.Selector) {
		faults["selector"] = fmt.Errorf(`%q is not a list of label matchers; write one such as cluster="east", without braces`, o.Selector)
	}
	if !labelShape.MatchString(o.NodeLabel) {
		faults["node_label"] = fmt.Errorf("%q is not the name of a label; write one such as Hostname", o.NodeLabel)
	}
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
	base, _ := url.Parse(o.URL) // It is among the faults.
	if faults != nil {
		return nil, errors.Join(faults...)
	}
	o.IdleAfter, o.Timeout = cmp.Or(o.IdleAfter, model.DefaultIdleAfter), cmp.Or(o.Timeout, 10*time.Second)
	client := *cmp.Or(o.Client, &http.Client{})
	// A redirect is a page to sign in on, and must not get the token.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Meter{options: o, base: base, client: &client}, nil
}

// Check returns how many GPUs Prometheus has heard of in the last IdleAfter. It fails if there is none.
func (m *Meter) Check(ctx context.Context, now time.Time) (gpus int, err error) {
	ctx, cancel := context.WithTimeout(ctx, m.options.Timeout)
	defer cancel()
	busy, err := m.query(ctx, "avg_over_time", utilisation, grid{first: now, step: m.options.IdleAfter, steps: 1})
	if err == nil && len(busy) == 0 {
		err = m.errNoGPUs()
	}
	// One GPU has a series for each job that it has served.
	seen := map[string]bool{}
	for _, series := range busy {
		seen[cmp.Or(string(series.Metric["UUID"]), series.Metric.String())] = true
	}
	return len(seen), err
}

func (m *Meter) errNoGPUs() error {
	return fmt.Errorf("%s has no %s{%s}; check that it scrapes the DCGM exporter", m.base, utilisation, m.options.Selector)
}

// Measure returns the use of each of a state's jobs, in their order, or nil for one of which nothing
// is known. It carries on from a job's Use. With an error it may still return what it could measure.
func (m *Meter) Measure(ctx context.Context, state *model.State, now time.Time) ([]*model.Use, error) {
	ctx, cancel := context.WithTimeout(ctx, m.options.Timeout)
	defer cancel()
	step := (m.options.IdleAfter / stepsToIdle).Truncate(time.Second)
	s := newSurvey(state, now, step, m.options.NodeLabel)
	if s.grid = s.since(time.Unix(min(m.answered.Load(), now.Unix()), 0).Add(-stepsToIdle * step)); s.steps == 0 {
		return nil, nil
	}
	busy, err := m.query(ctx, "avg_over_time", utilisation, s.grid)
	if err != nil {
		return nil, err
	}
	if len(busy) == 0 {
		return nil, m.errNoGPUs()
	}
	m.answered.Store(now.Unix())
	errBusy := s.takeBusy(busy)
	held, errMemory := m.query(ctx, "max_over_time", memory, s.grid)
	s.takeMemory(held)
	return s.uses(), cmp.Or(errBusy, errMemory)
}
