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
// the last node, it has fewer. The records' sites are ignored.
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
	if lastNodeGPUs := gpus % gpusPerNode; lastNodeGPUs > 0 {
		last := pool.Racks[len(pool.Racks)-1].Nodes
		s.missingGPUs = map[string]int{last[len(last)-1]: gpusPerNode - lastNodeGPUs}
	}
	return s, nil
}

// OnFleet returns a scenario that replays a history on a snapshot's sites, at its prices.
// The snapshot's jobs and blocks play no part.
func OnFleet(records []model.Record, fleet model.Snapshot) (*Scenario, error) {
	var sites []string
	for _, site := range fleet.Sites {
		sites = append(sites, site.Name)
	}
	for _, r := range records {
		if r.Site != "" && !slices.Contains(sites, r.Site) {
			return nil, fmt.Errorf("job %s: the fleet has no site %q; name one of %s, or none", r.ID, r.Site, strings.Join(sites, ", "))
		}
	}
	s := replayOn(records, fleet)
	s.noteSlowPool()
	return s, nil
}

// noteSlowPool adds a note if jobs that kept to their time limits in the history would run past them in the slowest
// own pool.
func (s *Scenario) noteSlowPool() {
	name, speed := "", 1.0
	for _, site := range s.Sites {
		for _, p := range site.Pools {
			if poolSpeed := s.GPUTypes[p.GPUType].Speed; p.Rent == nil && poolSpeed < speed {
				name, speed = p.Name, poolSpeed
			}
		}
	}
	killed := 0
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Runtime <= job.Limit && job.Runtime.Seconds() > speed*job.Limit.Seconds() {
			killed++
		}
	}
	if killed > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%d of the jobs would run past their limit in pool %s, at speed %g, and be killed there; "+
			"run times count at speed 1, so give speed 1 to the GPUs that the history ran on", killed, name, speed))
	}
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
		s.Notes = append(s.Notes, fmt.Sprintf("jobs of the classes %.200s count as %s, or as %s if they have one; a fleet's policy can price them",
			strings.Join(slices.Sorted(maps.Keys(unpriced)), ", "), defaultClass, deadlineClass))
	}
	return s
}
