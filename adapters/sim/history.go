package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dayahead/model"
)

// A job of a history gets one of these classes if the policy has no prices for its own.
const (
	defaultClass  = "default"
	deadlineClass = "deadline"
)

// OnGPUs returns a scenario that replays a history on one pool of speed 1. If the GPUs do not fill
// the last node, it has fewer. The records' sites, partitions and GPU types are ignored.
func OnGPUs(records []model.Record, gpus int) (*Scenario, error) {
	if gpus < 1 || gpus > maxGPUs {
		return nil, fmt.Errorf("a fleet of %d GPUs cannot be simulated; give 1 to %d", gpus, maxGPUs)
	}
	pool := newPool("gpu", "A100", (gpus+gpusPerNode-1)/gpusPerNode)
	s := replayOn(records, model.Snapshot{
		Policy: basePolicy(), GPUTypes: map[string]model.GPUType{"A100": {MemoryGB: 80, Speed: 1}},
		Sites: []model.Site{{Name: "site", Copy: model.Copy{GBPerHour: 1}, Pools: []model.Pool{pool}}},
	})
	for i := range s.Jobs {
		s.Jobs[i].Site = ""
	}
	s.noteUnused("partition", "--gpus gives one pool, where --fleet has the site's", func(r *model.Record) string { return r.Partition })
	s.noteUnused("GPU type", "--gpus gives one pool, where --fleet has the site's", func(r *model.Record) string { return r.GPUType })
	if lastNodeGPUs := gpus % gpusPerNode; lastNodeGPUs > 0 {
		last := pool.Racks[len(pool.Racks)-1].Nodes
		s.missingGPUs = map[string]int{last[len(last)-1]: gpusPerNode - lastNodeGPUs}
	}
	return s, nil
}

// OnFleet returns a scenario that replays a history on a snapshot's sites, at its prices. Each job is bound to the
// partition and the GPU type that it had, where the fleet has them. The snapshot's jobs play no part. The scenario's
// Notes say what was assumed.
func OnFleet(records []model.Record, fleet model.Snapshot) (*Scenario, error) {
	s := replayOn(records, fleet)
	if err := s.matchSites(); err != nil {
		return nil, err
	}
	s.dropUnpricedCloud()
	s.bindToPartitions()
	s.bindToGPUTypes()
	s.dropNodesOutOfService(&fleet)
	if slices.ContainsFunc(records, func(r model.Record) bool { return r.Measured() }) {
		s.levelSpeeds()
	} else {
		s.noteSpeeds()
	}
	return s, nil
}

// replayOn returns the scenario of a history on a fleet. Nodes do not fail in it, since the history's run times
// already include the real failures.
func replayOn(records []model.Record, fleet model.Snapshot) *Scenario {
	s := &Scenario{
		Name: "history", Sites: fleet.Sites, GPUTypes: fleet.GPUTypes, Policy: fleet.Policy,
		Scheduler: DefaultScheduler(),
	}
	classes := basePolicy().Classes
	maps.Copy(classes, fleet.Policy.Classes)
	s.Policy.Classes = classes
	s.Jobs = make([]Job, len(records))
	unpriced := map[string]bool{}
	for i, r := range records {
		if _, priced := classes[r.Class]; !priced {
			if r.Class != "" {
				unpriced[r.Class] = true
			}
			r.Class = defaultClass
			if !r.Deadline.IsZero() {
				r.Class = deadlineClass
			}
		}
		// All jobs get the same base priority, whose value does not matter.
		s.Jobs[i] = Job{Record: r, Priority: 1000, AnySite: true, Rent: classes[r.Class].MayRent}
	}
	if len(unpriced) > 0 {
		s.notef("jobs of the classes %s count as %s, or as %s if they have one; a fleet's policy can price them",
			listOf(unpriced), defaultClass, deadlineClass)
	}
	s.findPreemptibleQOS()
	return s
}

// noteUnused adds a note if the jobs differ in a field that the replay does not go by.
func (s *Scenario) noteUnused(field, why string, valueOf func(*model.Record) string) {
	values := map[string]bool{}
	for i := range s.Jobs {
		values[valueOf(&s.Jobs[i].Record)] = true
	}
	delete(values, "")
	if len(values) > 1 {
		s.notef("the replay does not use the jobs' %s (%s): %s", field, listOf(values), why)
	}
}

func (s *Scenario) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// listOf returns the start of a list of names, in order, for a note.
func listOf(names map[string]bool) string {
	return fmt.Sprintf("%.200s", strings.Join(slices.Sorted(maps.Keys(names)), ", "))
}
