package prometheus

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"dayahead/model"
)

// run is a job's latest, which holds its places from its start until a time.
type run struct {
	*model.Observed
	until  time.Time
	places []*tenant
}

// counted returns the time up to which the run's use is summed already.
func (r *run) counted() time.Time {
	if r.Use != nil && r.Use.Until.After(r.Started) {
		return r.Use.Until
	}
	return r.Started
}

// wantedFrom returns the end of the first step that is not counted yet, or that tells whether a GPU is idle.
func (r *run) wantedFrom(step time.Duration) time.Time {
	from := r.until.Add(-stepsToIdle * step)
	if r.counted().Before(from) {
		from = r.counted()
	} else if from.Before(r.Started) {
		from = r.Started
	}
	return from.Truncate(step).Add(step)
}

// read returns the values of the tenant's GPUs in a step: those that carry its label, or else those of a
// node that it has to itself. If it has only some of the GPUs there, the busiest stand for them, which is not exact.
func (t *tenant) read(all []series, g grid, i int) (byGPU map[string]float32, exact bool) {
	labelled, every := map[string]float32{}, map[string]float32{}
	for _, s := range all {
		// Two scrapes of one exporter show a GPU twice.
		if value := s.values[i]; value >= 0 {
			if every[s.gpu] = max(every[s.gpu], value); s.owner != nil && s.owner.ID.ID == t.ID.ID {
				labelled[s.gpu] = max(labelled[s.gpu], value)
			}
		}
	}
	beside := func(other *tenant) bool {
		return other != t && other.Started.Before(g.end(i)) && other.until.After(g.end(i-1))
	}
	switch {
	case len(labelled) > 0:
		every = labelled
	case t.host.crowded || slices.ContainsFunc(t.host.tenants, beside):
		return nil, true
	}
	if len(every) <= t.gpus {
		return every, true
	}
	byGPU = map[string]float32{}
	for rank, value := range slices.Sorted(maps.Values(every))[len(every)-t.gpus:] {
		byGPU["rank "+strconv.Itoa(rank)] = value
	}
	return byGPU, false
}

func (s *survey) uses() []*model.Use {
	uses := make([]*model.Use, len(s.runs))
	for i, r := range s.runs {
		if r != nil {
			uses[i] = r.use(s.grid)
		}
	}
	return uses
}

// within returns the steps that lie wholly in the run: from first up to, but without, end.
func (r *run) within(g grid) (first, end int) {
	for first < g.steps && g.end(first-1).Before(r.Started) {
		first++
	}
	end = first
	for end < g.steps && !g.end(end).After(r.until) {
		end++
	}
	return first, end
}

func (r *run) use(g grid) *model.Use {
	use := model.Use{Source: "prometheus"}
	if r.Use != nil {
		use = *r.Use
	}
	first, end := r.within(g)
	for i := first; i < end; i++ {
		if !g.end(i).After(r.counted()) {
			continue
		}
		for _, t := range r.places {
			busy, exact := t.read(t.host.busy, g, i)
			for _, value := range busy {
				use.Measured, use.Busy = use.Measured+g.step.Hours(), use.Busy+float64(value)*g.step.Hours()
				use.Until, use.AtMost = g.end(i).UTC(), use.AtMost || !exact
			}
			held, _ := t.read(t.host.memory, g, i)
			for _, value := range held {
				if use.MemoryGB == nil || float64(value) > *use.MemoryGB {
					use.MemoryGB = new(float64(value))
				}
			}
		}
	}
	if use.Measured == 0 {
		return nil
	}
	if use.Idle = nil; end-first >= stepsToIdle {
		use.Idle = r.idle(g, end)
	}
	return &use
}

// idle looks at the last steps before one. A GPU is idle if at least half of them have a value, and none shows work.
func (r *run) idle(g grid, end int) *model.Idle {
	idle, works := model.Idle{For: model.Duration(stepsToIdle * g.step)}, false
	for _, t := range r.places {
		seen, worked := map[string]int{}, map[string]bool{}
		for i := end - stepsToIdle; i < end; i++ {
			busy, _ := t.read(t.host.busy, g, i)
			for gpu, value := range busy {
				if seen[gpu]++; value >= model.IdleBelow {
					worked[gpu], works = true, true
				}
			}
		}
		here := 0
		for gpu, steps := range seen {
			if !worked[gpu] && 2*steps >= stepsToIdle {
				here++
			}
		}
		// A GPU is seen under two names if its labels came or went meanwhile.
		if here = min(here, t.gpus-min(t.gpus, len(worked))); here == t.gpus {
			idle.Nodes = append(idle.Nodes, t.host.name)
		}
		idle.GPUs += here
	}
	if idle.GPUs == 0 {
		return nil
	}
	if !works {
		idle.Nodes = nil
	}
	return &idle
}
