package prometheus

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"dayahead/model"
)

// run is a job's latest run. It holds its allocations from Started to until, which for a running job is now. An
// allocation is the run's GPUs on one host. Use is measured in steps of a few minutes, and step i of a grid g lasts
// from g.end(i-1) to g.end(i).
type run struct {
	*model.Observed
	until       time.Time
	allocations []*allocation
}

// countedUntil returns the time up to which earlier measurements have summed the run's use.
func (r *run) countedUntil() time.Time {
	if r.Use != nil && r.Use.Until.After(r.Started) {
		return r.Use.Until
	}
	return r.Started
}

// firstStepNeeded returns the end of the first step that must be queried for the run. Needed are the steps that are
// not yet counted, and the last stepsToIdle, which tell whether a GPU is idle.
func (r *run) firstStepNeeded(step time.Duration) time.Time {
	from := r.until.Add(-stepsToIdle * step)
	if r.countedUntil().Before(from) {
		from = r.countedUntil()
	} else if from.Before(r.Started) {
		from = r.Started
	}
	return from.Truncate(step).Add(step)
}

// gpuValues picks from a host's series the values of the allocation's GPUs in step i. Those are the series that are
// labelled with its job. If none is, they are all the host's series, provided that nothing else ran on the host in
// that step.
//
// If that gives more GPUs than the job holds, the highest values stand for the job's, and exact is false. A 2-GPU job
// alone on an 8-GPU host so gets the values of the 2 busiest GPUs.
func (a *allocation) gpuValues(all []series, g grid, i int) (byGPU map[string]float32, exact bool) {
	labelled, candidates := map[string]float32{}, map[string]float32{}
	for _, s := range all {
		// A GPU has two series if its exporter is scraped twice. The higher value counts. A negative value means that
		// the step has none.
		if value := s.values[i]; value >= 0 {
			candidates[s.gpu] = max(candidates[s.gpu], value)
			if s.owner != nil && s.owner.ID.ID == a.ID.ID {
				labelled[s.gpu] = max(labelled[s.gpu], value)
			}
		}
	}
	sharesHost := func(other *allocation) bool {
		return other != a && other.Started.Before(g.end(i)) && other.until.After(g.end(i-1))
	}
	switch {
	case len(labelled) > 0:
		candidates = labelled
	case a.host.hasOtherWork || slices.ContainsFunc(a.host.allocations, sharesHost):
		return nil, true
	}
	if len(candidates) <= a.gpus {
		return candidates, true
	}
	byGPU = map[string]float32{}
	// Which GPUs are the job's is not known, so each value is named by its place in the order.
	for rank, value := range slices.Sorted(maps.Values(candidates))[len(candidates)-a.gpus:] {
		byGPU["rank "+strconv.Itoa(rank)] = value
	}
	return byGPU, false
}

// uses returns the use of each of the state's jobs, or nil for a job of which nothing is known.
func (m *measurement) uses() []*model.Use {
	uses := make([]*model.Use, len(m.runs))
	for i, r := range m.runs {
		if r != nil {
			uses[i] = r.use(m.grid)
		}
	}
	return uses
}

// stepsWithin returns the range of steps, first ≤ i < end, that lie wholly within the run.
func (r *run) stepsWithin(g grid) (first, end int) {
	for first < g.steps && g.end(first-1).Before(r.Started) {
		first++
	}
	end = first
	for end < g.steps && !g.end(end).After(r.until) {
		end++
	}
	return first, end
}

// use adds the steps that are not yet counted to the run's earlier use, and looks for idle GPUs. It returns nil if
// nothing has ever been measured of the run.
func (r *run) use(g grid) *model.Use {
	use := model.Use{Source: "prometheus"}
	if r.Use != nil {
		use = *r.Use
	}
	first, end := r.stepsWithin(g)
	for i := first; i < end; i++ {
		if !g.end(i).After(r.countedUntil()) {
			continue
		}
		for _, a := range r.allocations {
			busy, exact := a.gpuValues(a.host.busy, g, i)
			for _, value := range busy {
				// Measured and Busy are GPU-hours: those with a value, and the part of them in which the GPU worked.
				// AtMost marks Busy as an upper bound.
				use.Measured += g.step.Hours()
				use.Busy += float64(value) * g.step.Hours()
				use.Until = g.end(i).UTC()
				use.AtMost = use.AtMost || !exact
			}
			memory, _ := a.gpuValues(a.host.memory, g, i)
			for _, value := range memory {
				if use.MemoryGB == nil || float64(value) > *use.MemoryGB {
					use.MemoryGB = new(float64(value))
				}
			}
		}
	}
	if use.Measured == 0 {
		return nil
	}
	// The earlier measurement's idle GPUs are out of date.
	use.Idle = nil
	if end-first >= stepsToIdle {
		use.Idle = r.idle(g, end)
	}
	return &use
}

// idle returns the run's idle GPUs, or nil if it has none. It looks at the stepsToIdle steps before step end. A GPU
// is idle if at least half of those steps have a value, and no value shows work. Wholly idle nodes are named only if
// the job works elsewhere.
func (r *run) idle(g grid, end int) *model.Idle {
	idle := model.Idle{For: model.Duration(stepsToIdle * g.step)}
	anyWorked := false
	for _, a := range r.allocations {
		seen, worked := map[string]int{}, map[string]bool{}
		for i := end - stepsToIdle; i < end; i++ {
			busy, _ := a.gpuValues(a.host.busy, g, i)
			for gpu, value := range busy {
				seen[gpu]++
				if value >= model.IdleBelow {
					worked[gpu] = true
					anyWorked = true
				}
			}
		}
		idleGPUs := 0
		for gpu, steps := range seen {
			if !worked[gpu] && 2*steps >= stepsToIdle {
				idleGPUs++
			}
		}
		// A GPU is seen under two names if its job's labels came or went meanwhile. So count no more GPUs than the
		// job holds here and did not work on.
		idleGPUs = min(idleGPUs, a.gpus-min(a.gpus, len(worked)))
		if idleGPUs == a.gpus {
			idle.Nodes = append(idle.Nodes, a.host.name)
		}
		idle.GPUs += idleGPUs
	}
	if idle.GPUs == 0 {
		return nil
	}
	if !anyWorked {
		idle.Nodes = nil
	}
	return &idle
}
