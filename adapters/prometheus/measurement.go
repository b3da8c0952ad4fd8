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

// measurement is the working state of one [Meter.Measure]: which jobs held which hosts, and what the hosts' GPUs did
// in each step. A step here is one interval of a range query, a few minutes long, and the grid is the steps that are
// queried.
type measurement struct {
	grid
	// nodeLabels are the labels that may name a series' node, in the order in which they are tried.
	nodeLabels []metrics.LabelName
	// runs is parallel to the state's jobs, with nil for a job that holds no GPU.
	runs  []*run
	hosts map[string]*host
	// byShortName has the hosts by shortName, with nil for a name that two hosts share.
	byShortName map[string]*host
}

// host is a machine as the exporter knows it. The state splits a machine with several types of GPU into several
// nodes, named "host:type".
type host struct {
	name        string
	allocations []*allocation
	// hasOtherWork says that some of the host's GPUs are blocked, and so may be used by work that is no job in the
	// state.
	hasOtherWork bool
	// busy and memory are the DCGM exporter's series for the host's GPUs. busy is from 0 to 1, and memory in GB.
	busy, memory []series
}

// allocation is the GPUs that one run has on one host.
type allocation struct {
	*run
	host *host
	gpus int
}

// series has one GPU's value for each step, or a negative number where there is none. owner is nil unless the series'
// labels name a job.
type series struct {
	gpu    string
	owner  *allocation
	values []float32
}

// newMeasurement indexes the state's runs by host, and sets the grid to the steps that any run still needs. nodeLabel
// may be empty.
func newMeasurement(state *model.State, now time.Time, step time.Duration, nodeLabel string) *measurement {
	m := &measurement{runs: make([]*run, len(state.Jobs)), hosts: map[string]*host{}, byShortName: map[string]*host{}}
	m.nodeLabels = []metrics.LabelName{metrics.LabelName(nodeLabel)}
	if nodeLabel == "" {
		m.nodeLabels = []metrics.LabelName{"Hostname", "hostname", "node", "kubernetes_node", "instance"}
	}
	// first and last are the ends of the first and the last step. While no run needs a step, first is after last.
	last := now.Truncate(step)
	first := last.Add(step)
	for i := range state.Jobs {
		if r := m.addRun(&state.Jobs[i], now); r != nil {
			m.runs[i] = r
			if from := r.firstStepNeeded(step); from.Before(first) {
				first = from
			}
		}
	}
	// A short name that two hosts share gets nil, so that it finds neither.
	for name, h := range m.hosts {
		if _, shared := m.byShortName[shortName(name)]; shared {
			h = nil
		}
		m.byShortName[shortName(name)] = h
	}
	// A block counts if it has begun and names a number of GPUs. One without a number is for whole nodes.
	for _, b := range state.Blocks {
		for _, node := range b.Nodes {
			if h := m.hosts[hostOf(node)]; h != nil && b.GPUs > 0 && !b.From.After(now) {
				h.hasOtherWork = true
			}
		}
	}
	// If more than maxSteps are needed, the oldest are left out.
	m.step = step
	m.steps = min(maxSteps, int(last.Add(step).Sub(first)/step))
	m.first = last.Add(-time.Duration(m.steps-1) * step)
	return m
}

// hostOf returns the name of the host that a node of the state is part of.
func hostOf(node string) string {
	name, _, _ := strings.Cut(node, ":")
	return name
}

// addRun adds a job's latest run to its hosts. It returns nil if the job waits, or holds no GPUs.
func (m *measurement) addRun(o *model.Observed, now time.Time) *run {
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
		h := cmp.Or(m.hosts[name], &host{name: name})
		m.hosts[name] = h
		if len(h.allocations) == 0 || h.allocations[len(h.allocations)-1].run != r {
			a := &allocation{run: r, host: h}
			h.allocations = append(h.allocations, a)
			r.allocations = append(r.allocations, a)
		}
		h.allocations[len(h.allocations)-1].gpus += hold.GPUs
	}
	if r.allocations == nil {
		return nil
	}
	return r
}

// shortName returns a node's name without its worker cluster and its domain: "east/gpu1.example.org" gives "gpu1". An
// IP address stays whole.
func shortName(name string) string {
	name = path.Base(name)
	if net.ParseIP(name) == nil {
		name, _, _ = strings.Cut(name, ".")
	}
	return name
}

// findHost returns the host that a series' labels name, or nil if no job runs there.
func (m *measurement) findHost(labels metrics.Metric) *host {
	for _, label := range m.nodeLabels {
		name := string(labels[label])
		if portless, _, err := net.SplitHostPort(name); err == nil {
			name = portless
		}
		if h := cmp.Or(m.hosts[name], m.byShortName[shortName(name)]); h != nil {
			return h
		}
	}
	return nil
}

// owner returns the allocation of the job that a series' labels name, or nil. On Slurm the label hpc_job has the job's
// id, or for a task of an array its Serial. On Kubernetes the namespace is the job's user, and the pod's name begins
// with the job's name. If several jobs match a pod, the one with the longest name counts.
func (h *host) owner(labels metrics.Metric) (found *allocation) {
	job := string(labels["hpc_job"])
	// Prometheus adds "exported_" to the exporter's labels where they clash with those of the exporter's own pod.
	namespace := string(cmp.Or(labels["exported_namespace"], labels["namespace"]))
	pod := string(cmp.Or(labels["exported_pod"], labels["pod"]))
	for _, a := range h.allocations {
		if job != "" && (job == a.ID.ID || job == a.Serial) {
			return a
		}
		podMatches := pod != "" && namespace == a.User && strings.HasPrefix(pod+"-", a.Name+"-")
		if podMatches && (found == nil || len(a.Name) > len(found.Name)) {
			found = a
		}
	}
	return found
}

// addSeries calls take for each series of a GPU on a known host, with the values divided by unit. placed counts those
// series. invalid counts the values that are left out, since they are not from 0 to maxValue or not at the end of a
// step.
func (m *measurement) addSeries(
	matrix metrics.Matrix, unit, maxValue float64, take func(*host, series),
) (placed, invalid int) {
	for _, stream := range matrix {
		if stream == nil || stream.Metric["GPU_I_ID"] != "" { // a MIG slice is not a GPU
			continue
		}
		h := m.findHost(stream.Metric)
		gpu := string(cmp.Or(stream.Metric["gpu"], stream.Metric["UUID"]))
		if h == nil || gpu == "" {
			continue
		}
		values := slices.Repeat([]float32{-1}, m.steps)
		for _, pair := range stream.Values {
			if i, ok := m.index(pair.Timestamp.Time()); ok && pair.Value >= 0 && float64(pair.Value) <= maxValue {
				values[i] = float32(float64(pair.Value) / unit)
			} else {
				invalid++
			}
		}
		placed++
		take(h, series{gpu, h.owner(stream.Metric), values})
	}
	return placed, invalid
}

// addUtilisation gives the hosts their GPUs' utilisation. With an error, the valid values are still added.
func (m *measurement) addUtilisation(matrix metrics.Matrix) error {
	const percent = 100
	placed, invalid := m.addSeries(matrix, percent, percent, func(h *host, one series) { h.busy = append(h.busy, one) })
	switch {
	case placed == 0:
		return errors.New("no series of utilisation names a GPU of a node on which a job runs; set node_label to the label that has the node's name")
	case invalid > 0:
		return fmt.Errorf("%d values of utilisation are no percentage for a time that was asked for, and are left out", invalid)
	}
	return nil
}

// addMemory gives the hosts their GPUs' memory in use.
func (m *measurement) addMemory(matrix metrics.Matrix) {
	const mibPerGB = 1 << 10
	m.addSeries(matrix, mibPerGB, maxMemoryMiB, func(h *host, one series) { h.memory = append(h.memory, one) })
}
