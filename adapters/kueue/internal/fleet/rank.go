package fleet

import (
	"slices"

	"dayahead/adapters/kueue/internal/object"
)

// The site's order is that of the jobs' own priorities. Dayahead helps no job past one with a higher priority,
// unless Settings.PassHigherClass is set.

// readRanks collects the priorities that are in use. Those of the Workloads count beside the WorkloadPriorityClasses,
// since a priority may also come from a pod's class, and the role may not permit listing the classes.
func (f *Fleet) readRanks() {
	if f.PassHigherClass {
		return
	}
	for _, class := range f.home.Classes {
		f.ranks = append(f.ranks, int64(class.Value))
	}
	for _, w := range f.home.Workloads {
		// A finished Workload still tells of its class, which other jobs may have.
		telling := !w.Is(object.Finished) || w.Spec.PriorityClassRef.Name != ""
		if w.Role() == "" && telling {
			f.ranks = append(f.ranks, w.OwnPriority())
		}
	}
	slices.Sort(f.ranks)
	f.ranks = slices.Compact(f.ranks)
}

// rankGap returns the distance from a priority to the next higher one in use, or zero if there is none.
func (f *Fleet) rankGap(priority int64) int64 {
	next, _ := slices.BinarySearch(f.ranks, priority+1)
	if next == len(f.ranks) {
		return 0
	}
	return f.ranks[next] - priority
}

// ClassPriority returns the value of a Workload's WorkloadPriorityClass, or nil if it has none or that was not read.
func (f *Fleet) ClassPriority(w *object.Workload) *int64 {
	for _, class := range f.home.Classes {
		if w.HasWorkloadClass() && class.Name == w.Spec.PriorityClassRef.Name {
			return new(int64(class.Value))
		}
	}
	return nil
}

// Outranks reports whether the site's order puts one Workload before another.
func (f *Fleet) Outranks(higher, lower *object.Workload) bool {
	return !f.PassHigherClass && higher.OwnPriority() > lower.OwnPriority()
}

// HigherRival returns a Workload among others that outranks a job, and waits for GPUs that the job is to get: some
// nodes of a flavor. Placeholders or a hand-over would hold that Workload back. It returns nil if there is none.
func (f *Fleet) HigherRival(job *object.Workload, flavor *Flavor, nodes []string, others []*object.Workload) *object.Workload {
	var usage Usage
	for _, other := range others {
		if !f.Outranks(other, job) || !f.wantsToStart(other) || !f.Fit(other).Wants(flavor, nodes) {
			continue
		}
		if usage == nil {
			usage = f.Usage(others, func(w *object.Workload) bool { return w.Role() == "" })
		}
		// A job that waits for the quota of another queue gains nothing from these GPUs.
		q := f.Queue(other)
		atItsQuota := slices.Contains(q.flavors, flavor) && usage[claim{q.account, flavor}]+f.Fit(other).GPUs > q.most(flavor)
		if q == f.Queue(job) || !atItsQuota {
			return other
		}
	}
	return nil
}

// wantsToStart reports whether a Workload is a job that only a lack of room, or Dayahead, keeps from starting.
func (f *Fleet) wantsToStart(w *object.Workload) bool {
	if !w.Waits() || w.Role() != "" || f.Queue(w) == nil {
		return false
	}
	read := f.Job(w.UID)
	return read == nil || read.LeftAlone == "" && !read.NotBefore.After(f.Now)
}
