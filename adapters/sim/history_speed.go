package sim

import (
	"maps"

	"dayahead/model"
)

// levelSpeeds gives every type of the own GPUs speed 1, since a run time that was measured on them already has their
// speed in it. A type that is only rented keeps its speed relative to the mean own GPU: beside own GPUs of speed 2, one
// of speed 4 gets 2.
func (s *Scenario) levelSpeeds() {
	isOwn := map[string]bool{}
	var gpus, speedSum float64
	for _, p := range s.ownPools {
		isOwn[p.GPUType] = true
		inPool := float64(p.Size() * p.GPUsPerNode)
		gpus += inPool
		speedSum += inPool * s.GPUTypes[p.GPUType].Speed
	}
	if gpus == 0 {
		return
	}
	s.GPUTypes = maps.Clone(s.GPUTypes)
	ownSpeeds := map[float64]bool{}
	for name, gpuType := range s.GPUTypes {
		if isOwn[name] {
			ownSpeeds[gpuType.Speed] = true
			gpuType.Speed = 1
		} else {
			gpuType.Speed /= speedSum / gpus
		}
		s.GPUTypes[name] = gpuType
	}
	untyped := 0
	for i := range s.Jobs {
		if s.Jobs[i].GPUTypes == nil {
			untyped++
		}
	}
	if untyped > 0 && len(ownSpeeds) > 1 {
		s.notef("%d of the jobs name none of the fleet's GPU types, so each takes as long on any own GPU as it really did; "+
			"accounting tells the type if AccountingStorageTRES has it, as in gres/gpu:a100", untyped)
	}
}

// noteSpeeds is for a history whose run times were not measured, and so count at speed 1. It adds a note if jobs would
// end sooner in the fastest own pool, and one if they would pass their time limit in the slowest. A job of 3 h with a
// limit of 4 h takes 6 h at speed 0.5, and is killed.
func (s *Scenario) noteSpeeds() {
	const remedy = "run times count at speed 1, unless the history has started, state, partition or gpu_type"
	speedOf := func(p *model.Pool) float64 { return s.GPUTypes[p.GPUType].Speed }
	var slowest, fastest *model.Pool
	for _, p := range s.ownPools {
		if slowest == nil || speedOf(p) < speedOf(slowest) {
			slowest = p
		}
		if fastest == nil || speedOf(p) > speedOf(fastest) {
			fastest = p
		}
	}
	if slowest == nil {
		return
	}
	if speedOf(fastest) > 1 {
		s.notef("jobs end sooner than the history says in pool %s, at speed %g; %s", fastest.Name, speedOf(fastest), remedy)
	}
	killed := 0
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Runtime <= job.Limit && job.Runtime.Seconds() > speedOf(slowest)*job.Limit.Seconds() {
			killed++
		}
	}
	if killed > 0 {
		s.notef("%d of the jobs would run past their limit in pool %s, at speed %g, and be killed there; %s",
			killed, slowest.Name, speedOf(slowest), remedy)
	}
}
