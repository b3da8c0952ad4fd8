package object

import (
	"cmp"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	conditions "k8s.io/apimachinery/pkg/api/meta"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The conditions of a Workload.
const (
	QuotaReserved = "QuotaReserved"
	Admitted      = "Admitted"
	Evicted       = "Evicted"
	Preempted     = "Preempted"
	Requeued      = "Requeued"
	Finished      = "Finished"
)

// Workload is Kueue's record of a job. It is not changed once decoded.
type Workload struct {
	Meta `json:"metadata"`
	Spec struct {
		PodSets                     []PodSet
		QueueName                   string
		Priority                    int32
		Active                      *bool
		MaximumExecutionTimeSeconds *int64
		PriorityClassRef            struct{ Kind, Name string }
		// These two are v1beta1's.
		PriorityClassName, PriorityClassSource string
	}
	Status struct {
		Conditions      []meta.Condition
		Admission       *Admission
		RequeueState    struct{ RequeueAt meta.Time }
		AdmissionChecks []struct{ Name, State string }
		ReclaimablePods []struct {
			Name  string
			Count int
		}
		ResourceRequests []struct{ Resources core.ResourceList }
		SchedulingStats  struct{ Evictions []struct{ Count int } }
		ClusterName      string

		AccumulatedPastExecutionTimeSeconds int64
		// MisspeltSeconds is the same in v1beta1.
		MisspeltSeconds int64 `json:"accumulatedPastExexcutionTimeSeconds"`
	}
	// Record is what Dayahead has set on it.
	Record Record `json:"-"`
	// BoostWasReset says that the annotation tells of a boost which Kueue has since removed. Record leaves that boost out.
	BoostWasReset bool `json:"-"`
}

// PodSet is a number of like pods. Of their spec it keeps what decides where they go.
type PodSet struct {
	Name     string
	Count    int
	Template struct {
		Meta `json:"metadata"`
		Spec core.PodSpec
	}
	TopologyRequest struct {
		Required, Preferred, PodSetSliceRequiredTopology string
		Unconstrained                                    *bool
	}
	// Requests is for one pod.
	Requests core.ResourceList `json:"-"`
}

func (w *Workload) reduce() {
	for i := range w.Spec.PodSets {
		set := &w.Spec.PodSets[i]
		spec := &set.Template.Spec
		set.Requests, *spec = requestsOf(spec), core.PodSpec{
			NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations, ResourceClaims: spec.ResourceClaims,
			TerminationGracePeriodSeconds: spec.TerminationGracePeriodSeconds, ActiveDeadlineSeconds: spec.ActiveDeadlineSeconds,
		}
	}
	ref := &w.Spec.PriorityClassRef
	if ref.Name = cmp.Or(ref.Name, w.Spec.PriorityClassName); w.Spec.PriorityClassSource == "kueue.x-k8s.io/workloadpriorityclass" {
		ref.Kind = workloadClass
	}
	w.Status.AccumulatedPastExecutionTimeSeconds += w.Status.MisspeltSeconds
	w.Record = readRecord(w.Annotations[RecordKey])
	if w.kueueResetBoost() {
		w.Record.Priority = nil
		w.BoostWasReset = true
	}
}

const workloadClass = "WorkloadPriorityClass"

// HasWorkloadClass reports whether its priority comes from a WorkloadPriorityClass.
func (w *Workload) HasWorkloadClass() bool { return w.Spec.PriorityClassRef.Kind == workloadClass }

// Condition returns the zero value for one that is missing.
func (w *Workload) Condition(kind string) meta.Condition {
	if c := conditions.FindStatusCondition(w.Status.Conditions, kind); c != nil {
		return *c
	}
	return meta.Condition{}
}

// Is reports whether a condition is true.
func (w *Workload) Is(kind string) bool { return w.Condition(kind).Status == meta.ConditionTrue }

// Since returns when a condition became true, or the zero time if it is not.
func (w *Workload) Since(kind string) time.Time {
	if !w.Is(kind) {
		return time.Time{}
	}
	return w.Condition(kind).LastTransitionTime.UTC()
}

// Active is false for a Workload that a person, or its time limit, has deactivated.
func (w *Workload) Active() bool { return w.Spec.Active == nil || *w.Spec.Active }

// Waits reports whether it is in the queue.
func (w *Workload) Waits() bool { return w.Active() && !w.Is(Finished) && !w.Is(QuotaReserved) }

// HoldsQuota reports whether Kueue counts it against its ClusterQueue.
func (w *Workload) HoldsQuota() bool {
	return w.Active() && !w.Is(Finished) && w.Is(QuotaReserved) && w.Status.Admission != nil
}

// Runs reports whether it is admitted, and not on its way out.
func (w *Workload) Runs() bool { return w.HoldsQuota() && w.Is(Admitted) && !w.Is(Evicted) }

// RequeueAt returns the time until which Kueue keeps it out of the queue, or zero.
func (w *Workload) RequeueAt() time.Time { return w.Status.RequeueState.RequeueAt.UTC() }

// Copied reports whether a MultiKueue manager made it. Only the original is steered.
func (w *Workload) Copied() bool { return w.Labels["kueue.x-k8s.io/multikueue-origin"] != "" }

// Owner returns the zero value for a Workload that has none.
func (w *Workload) Owner() meta.OwnerReference {
	if owner := meta.GetControllerOfNoCopy(&w.Meta); owner != nil {
		return *owner
	}
	if len(w.OwnerReferences) > 0 {
		return w.OwnerReferences[0]
	}
	return meta.OwnerReference{}
}

// Resumable reports whether its owner makes new pods after an eviction, and takes that for no failure.
// Plain pods are lost for good, and a service is no job to pause.
func (w *Workload) Resumable() bool {
	return slices.Contains([]string{
		"Job", "JobSet", "TrainJob", "PyTorchJob", "TFJob", "MPIJob", "XGBoostJob", "PaddleJob", "JAXJob", "RayJob", "AppWrapper",
	}, w.Owner().Kind)
}

// SurvivesEviction reports whether its owner makes new pods after an eviction. That goes for services too.
func (w *Workload) SurvivesEviction() bool {
	return w.Resumable() || slices.Contains([]string{"StatefulSet", "LeaderWorkerSet", "RayCluster", "RayService"}, w.Owner().Kind)
}

// Queued returns the time by which Kueue orders it among Workloads of its priority: that of its creation,
// or of its eviction if that sent it to the back of the queue.
func (w *Workload) Queued() time.Time {
	reason := w.Condition(Evicted).Reason
	if w.Is(Evicted) && (reason == "AdmissionCheck" || reason == "PodsReadyTimeout") {
		return w.Since(Evicted)
	}
	return w.CreationTimestamp.UTC()
}

// Grace returns how long its pods may take to stop.
func (w *Workload) Grace() (longest time.Duration) {
	for i := range w.Spec.PodSets {
		seconds := cmp.Or(w.Spec.PodSets[i].Template.Spec.TerminationGracePeriodSeconds, new(int64(core.DefaultTerminationGracePeriodSeconds)))
		longest = max(longest, Seconds(*seconds))
	}
	return longest
}

// Seconds cuts off at ten years, so that sums do not overflow.
func Seconds(n int64) time.Duration {
	return time.Duration(min(max(0, n), 10*365*24*3600)) * time.Second
}

// Needs returns how many pods of a set have yet to finish. Kueue may have admitted fewer than were asked for.
func (w *Workload) Needs(set *PodSet) int {
	count := set.Count
	for _, done := range w.Status.ReclaimablePods {
		if done.Name == set.Name && !w.Is(Finished) {
			count -= done.Count
		}
	}
	if given := w.Assignment(set.Name); given != nil && given.Count != nil {
		count = min(count, *given.Count)
	}
	return max(0, count)
}

// Evictions counts how often it has been queued again.
func (w *Workload) Evictions() (count int) {
	for _, e := range w.Status.SchedulingStats.Evictions {
		count += e.Count
	}
	return count
}
