package fleet

import (
	"maps"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// This file is about the quotas of resources other than GPUs, such as CPUs.
//
// The plan's caps count only GPUs. So such a quota becomes a cap on the GPUs that its jobs can have before the quota
// runs out. With a quota of 96 CPUs, jobs that ask for 12 CPUs for each GPU get a cap of 8 GPUs. That is exact while
// all the jobs ask for the same amount for each GPU, and else the read warns.
//
// A twin is a quotaNode that holds a queue's or a Cohort's quota of one such resource, as the node itself holds that of
// GPUs. The twins of a resource form a tree like that of the GPUs, so borrowing and lending take the same arithmetic.

// quotaUnits returns a quantity in the unit of its quota tree. That is the state's unit, except that disk and huge
// pages count in MB as memory does, to keep below noLimit.
func quotaUnits(name core.ResourceName, q resource.Quantity) int {
	_, amount := resourceAmount(name, q)
	if name == core.ResourceEphemeralStorage || strings.HasPrefix(string(name), core.ResourceHugePagesPrefix) {
		amount /= bytesPerMB
	}
	return int(min(amount, noLimit))
}

// addOtherQuotas gives each queue and Cohort under a root a twin for each other resource that has quota anywhere under
// that root.
func (f *Fleet) addOtherQuotas(s *site, root *quotaNode) {
	names := map[core.ResourceName]bool{}
	root.eachBelow(func(qn *quotaNode) {
		for _, q := range qn.listed.All() {
			names[q.Name] = !slices.Contains(f.GPUResources, q.Name)
		}
	})
	maps.DeleteFunc(names, func(_ core.ResourceName, isOther bool) bool { return !isOther })
	root.eachBelow(func(qn *quotaNode) {
		qn.twins = map[core.ResourceName]*quotaNode{}
		for name := range names {
			twin := &quotaNode{name: qn.name, listed: qn.listed}
			twin.readQuotas(s, []core.ResourceName{name})
			if qn.parent != nil {
				twin.setParent(qn.parent.twins[name])
			}
			qn.twins[name] = twin
		}
	})
}

// eachBelow visits the node and all below it, parents before their children.
func (qn *quotaNode) eachBelow(visit func(*quotaNode)) {
	visit(qn)
	for _, child := range qn.children {
		child.eachBelow(visit)
	}
}

// chargedFor returns how much of a resource's quota, in quotaUnits, so many of a set's pods take. Where Kueue has not
// said what it charges, the set's requests count.
func chargedFor(set *object.PodSet, name core.ResourceName, pods int) int {
	each, known := set.Charged[name]
	switch {
	case known:
	case name == core.ResourcePods:
		return pods
	default:
		each = set.Requests[name]
	}
	return int(min(int64(pods)*int64(quotaUnits(name, each)), noLimit))
}

// flavorsBeside returns the flavors in which a job is charged for the twin qn's resource, if its GPUs are in
// gpuFlavors. If the resource is in the GPUs' resource group, they are those of gpuFlavors that have quota of it. If
// none has, as when CPUs have a resource group of their own, they are all the resource's flavors at or below qn.
func (qn *quotaNode) flavorsBeside(gpuFlavors []*Flavor) []*Flavor {
	var all []*Flavor
	qn.eachBelow(func(below *quotaNode) {
		for _, flavor := range below.flavors {
			if !slices.Contains(all, flavor) {
				all = append(all, flavor)
			}
		}
	})
	same := slices.DeleteFunc(slices.Clone(all), func(flavor *Flavor) bool { return !slices.Contains(gpuFlavors, flavor) })
	if len(same) > 0 {
		return same
	}
	return all
}

// lacksOtherQuota returns a resource other than GPUs of which the pod sets ask for more than the queue could get, even
// with borrowing and while nothing else runs, or "". flavor is the one in which they would have their GPUs.
func (q *Queue) lacksOtherQuota(flavor *Flavor, sets []*PodSet) core.ResourceName {
	for _, name := range slices.Sorted(maps.Keys(q.twins)) {
		twin := q.twins[name]
		asked, most := 0, 0
		for _, set := range sets {
			asked += chargedFor(set.PodSet, name, set.Count)
		}
		for _, beside := range twin.flavorsBeside([]*Flavor{flavor}) {
			most += twin.available(beside, nil)
		}
		if twin.flavors != nil && asked > most {
			return name
		}
	}
	return ""
}

// otherUsage returns the quota of other resources that users' jobs hold, by the twins of their queues.
func (f *Fleet) otherUsage() Usage {
	usage := Usage{}
	for _, s := range f.sites {
		for _, w := range s.Workloads {
			q := s.queueOf(w)
			if !w.HoldsQuota() || !w.IsJob() || q == nil {
				continue
			}
			for i := range w.Spec.PodSets {
				set := &w.Spec.PodSets[i]
				given := w.Assignment(set.Name)
				for name, twin := range q.twins {
					if given != nil && s.flavors[given.Flavors[name]] != nil {
						usage[usageKey{twin, s.flavors[given.Flavors[name]]}] += chargedFor(set, name, w.PodsNeeded(set))
					}
				}
			}
		}
	}
	return usage
}

// addOtherLimit caps a group's GPUs if its quota of the named resource runs out before it has mostGPUs, the most that
// its GPU quota and its nodes allow. usage is from [Fleet.otherUsage]. No cap is added while the quota that is left
// covers all the waiting jobs.
//
// The cap is the GPUs that the group holds, plus those that the rest of the quota buys at the waiting jobs' average.
// Say that of 96 CPUs, jobs with 4 GPUs hold 48, and the waiting jobs ask for 6 GPUs and 72 CPUs. The cap is then 4 +
// 48 × 6/72 = 8 GPUs.
func (f *Fleet) addOtherLimit(g *limitGroup, name core.ResourceName, usage Usage, mostGPUs int) {
	twin := g.twins[name]
	flavors := twin.flavorsBeside(g.flavors)
	left := 0
	for _, flavor := range flavors {
		left += twin.maxUsage(flavor)
		twin.eachBelow(func(below *quotaNode) { left -= usage[usageKey{below, flavor}] })
	}
	d := g.demandFor(name)
	if flavors == nil || d.waitingAmount <= max(0, left) {
		return
	}
	// The jobs that hold quota may end, and be followed by those that ask for the most per GPU. If even such jobs can
	// have mostGPUs within the quota, no cap is needed.
	mayRunOut := d.mostPerGPU*float64(mostGPUs) > float64(left+d.heldAmount)
	if !mayRunOut {
		return
	}
	key, _ := resourceAmount(name, resource.Quantity{})
	word := model.ResourceWord(key)
	gpus := d.heldGPUs + int(float64(max(0, left))*float64(d.waitingGPUs)/float64(d.waitingAmount))
	if d.leastPerGPU < d.mostPerGPU || gpus < d.largestJob {
		f.warn("%s has too little quota of %s for all its jobs, and they ask for different amounts for each GPU; "+
			"the plan goes by their average, so their starts may be off", g.name, word)
	}
	// A cap below a job's size would keep that job waiting for ever.
	if gpus = max(gpus, d.largestJob); gpus < mostGPUs {
		f.addLimit(g, g.limitName()+", GPUs within its quota of "+word, gpus)
	}
}

// demand sums up what the jobs of a group ask of one resource, for those that hold quota and those that wait for it.
type demand struct {
	// The amounts are of the resource, in quotaUnits.
	heldGPUs, heldAmount       int
	waitingGPUs, waitingAmount int
	// largestJob is in GPUs.
	largestJob int
	// leastPerGPU and mostPerGPU are the lowest and the highest of the jobs' amounts for one GPU.
	leastPerGPU, mostPerGPU float64
}

func (g *limitGroup) demandFor(name core.ResourceName) demand {
	d := demand{leastPerGPU: noLimit}
	for _, j := range g.jobs {
		w := j.Workload
		amount := 0
		for i := range w.Spec.PodSets {
			amount += chargedFor(&w.Spec.PodSets[i], name, w.PodsNeeded(&w.Spec.PodSets[i]))
		}
		switch {
		case w.HoldsQuota():
			d.heldGPUs += j.GPUs
			d.heldAmount += amount
		case j.LeftAlone != "":
			continue
		default:
			d.waitingGPUs += j.GPUs
			d.waitingAmount += amount
		}
		perGPU := float64(amount) / float64(j.GPUs)
		d.leastPerGPU = min(d.leastPerGPU, perGPU)
		d.mostPerGPU = max(d.mostPerGPU, perGPU)
		d.largestJob = max(d.largestJob, j.GPUs)
	}
	return d
}
