package prometheus

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	metrics "github.com/prometheus/common/model"

	"dayahead/model"
)

// survey is one measurement: who held which nodes, and what their GPUs did.
type survey struct {
	grid
	nodeLabels []metrics.LabelName
	// runs are by job, and nil for one that holds no GPU.
	runs  []*run
	hosts map[string]*host
	// byBareName has nil for a name that two hosts share.
	byBareName map[string]*host
}

// host is a node. The model has a node for each of its types of GPU, and the exporter does not.
type host struct {
	name    string
	tenants []*tenant
	// crowded says that work which is no listed job holds some of its GPUs.
	crowded bool
	// busy and memory are the exporter's series. Busy is from 0 to 1, and memory in GB.
	busy, memory []series
}

// tenant is a run on one of its hosts.
type tenant struct {
	*run
	host *host
	gpus int
}

// series is one GPU by step, with a negative value where there is none. Owner is nil unless its labels name a job.
type series struct {
	gpu    string
	owner  *tenant
	values []float32
}

func newSurvey(state *model.State, now time.Time, step time.Duration, nodeLabel string) *survey {
	s := &survey{runs: make([]*run, len(state.Jobs)), hosts: map[string]*host{}, byBareName: map[string]*host{}}
	if s.nodeLabels = []metrics.LabelName{metrics.LabelName(nodeLabel)}; nodeLabel == "" {
		s.nodeLabels = []metrics.LabelName{"Hostname", "hostname", "node", "kubernetes_node", "instance"}
	}
	last := now.Truncate(step)
	first := last.Add(step)
	for i := range state.Jobs {
		if r := s.add(&state.Jobs[i], now); r != nil {
			s.runs[i] = r
			if from := r.wantedFrom(step); from.Before(first) {
				first = from
			}
		}
	}
	for name, h := range s.hosts {
		if _, shared := s.byBareName[bare(name)]; shared {
			h = nil
		}
		s.byBareName[bare(name)] = h
	}
	for _, b := range state.Blocks {
		for _, node := range b.Nodes {
			if h := s.hosts[hostOf(node)]; h != nil && b.GPUs > 0 && !b.From.After(now) {
				h.crowded = true
			}
		}
	}
	s.step, s.steps = step, min(mostSteps, int(last.Add(step).Sub(first)/step))
	s.first = last.Add(-time.Duration(s.steps-1) * step)
	return s
}

func hostOf(node string) string {
	name, _, _ := strings.Cut(node, ":")
	return name
}

func (s *survey) add(o *model.Observed, now time.Time) *run {
	if o.Phase == model.PhaseWaiting || o.Started.IsZero() {
		return nil
	}
	r := &run{Observed: o, until: now}
	if o.Phase != model.PhaseRunning && !o.Ended.IsZero() && o.Ended.Before(now) {
		r.until = o.Ended
	}
	for _, hold := range o.Holds {
		if hold.GPUs == 0 {
			continue
		}
		name := hostOf(hold.Node)
		h := cmp.Or(s.hosts[name], &host{name: name})
		if s.hosts[name] = h; len(h.tenants) == 0 || h.tenants[len(h.tenants)-1].run != r {
			t := &tenant{run: r, host: h}
			h.tenants, r.places = append(h.tenants, t), append(r.places, t)
		}
		h.tenants[len(h.tenants)-1].gpus += hold.GPUs
	}
	if r.places == nil {
		return nil
	}
	return r
}

// bare returns a node's name without its worker cluster and its domain. An address stays whole.
func bare(name string) string {
	if name = path.Base(name); net.ParseIP(name) == nil {
		name, _, _ = strings.Cut(name, ".")
	}
	return name
}

// find returns the host that a series is of, or nil.
func (s *survey) find(labels metrics.Metric) *host {
	for _, label := range s.nodeLabels {
		name := string(labels[label])
		if portless, _, err := net.SplitHostPort(name); err == nil {
			name = portless
		}
		if h := cmp.Or(s.hosts[name], s.byBareName[bare(name)]); h != nil {
			return h
		}
	}
	return nil
}

// owner returns the tenant that a series' labels name, or nil. A pod's name begins with its job's, whose user is the namespace.
// Prometheus renames the exporter's labels where they clash with those of the exporter's own pod.
func (h *host) owner(labels metrics.Metric) (found *tenant) {
	job := string(labels["hpc_job"])
	namespace, pod := string(cmp.Or(labels["exported_namespace"], labels["namespace"])), string(cmp.Or(labels["exported_pod"], labels["pod"]))
	for _, t := range h.tenants {
		if job != "" && (job == t.ID.ID || job == t.Serial) {
			return t
		}
		if pod != "" && namespace == t.User && strings.HasPrefix(pod+"-", t.Name+"-") && (found == nil || len(t.Name) > len(found.Name)) {
			found = t
		}
	}
	return found
}

// sort hands each series to its host, with its values over a unit. It counts those that are no share of the most.
func (s *survey) sort(matrix metrics.Matrix, unit, most float64, take func(*host, series)) (placed, absurd int) {
	for _, stream := range matrix {
		if stream == nil || stream.Metric["GPU_I_ID"] != "" { // a MIG slice is not a GPU
			continue
		}
		h, gpu := s.find(stream.Metric), string(cmp.Or(stream.Metric["gpu"], stream.Metric["UUID"]))
		if h == nil || gpu == "" {
			continue
		}
		values := slices.Repeat([]float32{-1}, s.steps)
		for _, pair := range stream.Values {
			if i, ok := s.index(pair.Timestamp.Time()); ok && pair.Value >= 0 && float64(pair.Value) <= most {
				values[i] = float32(float64(pair.Value) / unit)
			} else {
				absurd++
			}
		}
		placed++
		take(h, series{gpu, h.owner(stream.Metric), values})
	}
	return placed, absurd
}

func (s *survey) takeBusy(matrix metrics.Matrix) error {
	switch placed, absurd := s.sort(matrix, 100, 100, func(h *host, one series) { h.busy = append(h.busy, one) }); {
	case placed == 0:
		return errors.New("no series of " + utilisation + " names a GPU of a node on which a job runs; set node_label to the label that has the node's name")
	case absurd > 0:
		return fmt.Errorf("%d values of %s are no percentage for a time that was asked for, and are left out", absurd, utilisation)
	}
	return nil
}

func (s *survey) takeMemory(matrix metrics.Matrix) {
	const mibPerGB, mostMiB = 1 << 10, 1 << 24
	s.sort(matrix, mibPerGB, mostMiB, func(h *host, one series) { h.memory = append(h.memory, one) })
}
