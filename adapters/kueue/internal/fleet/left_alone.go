package fleet

import (
	"cmp"
	"strings"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// whyLeftAlone says why a job that was submitted to site s is neither planned nor steered. It is empty for a job that
// can be planned.
func (f *Fleet) whyLeftAlone(j *Job, s *site) string {
	w := j.Workload
	switch {
	case s != f.home:
		return "it was submitted to the worker " + s.worker + ", and not through MultiKueue"
	case w.IsMultiKueueCopy():
		return "it is a MultiKueue manager's copy; list this cluster under that one's kueue.workers"
	case !w.Active():
		return "it is deactivated"
	case w.DeletionTimestamp != nil:
		return "it is being deleted"
	case w.Annotations["kueue.x-k8s.io/elastic-job"] == "true":
		return "it is elastic"
	case s.claims[w.UID].WhyNotModelled != "":
		return s.claims[w.UID].WhyNotModelled
	case j.GPUs == 0:
		return whyNoGPUs(w)
	case j.Phase == model.PhaseRunning:
		return j.fit.whyNotModelled
	}
	return cmp.Or(j.whyNotAdmitted(), j.fit.whyNotModelled)
}

// competes reports whether Kueue would admit a job that is left alone, if its turn came and there were room.
func (j *Job) competes() bool {
	w := j.Workload
	return j.LeftAlone != "" && j.Phase == model.PhaseWaiting && w.Active() && w.DeletionTimestamp == nil &&
		j.whyNotAdmitted() == ""
}

// whyNotAdmitted says why Kueue would not admit a waiting job even if there were room. It is empty if Kueue would.
func (j *Job) whyNotAdmitted() string {
	w := j.Workload
	refusal, requeued := w.Condition(object.QuotaReserved), w.Condition(object.Requeued)
	switch {
	case w.Annotations["kueue.x-k8s.io/admission-gated-by"] != "":
		return "its admission is gated by " + w.Annotations["kueue.x-k8s.io/admission-gated-by"]
	case refusal.Reason == "OnHold":
		return "it is on hold"
	case j.fit.whyNeverAdmitted != "":
		return j.fit.whyNeverAdmitted
	// Whether a resource needs quota depends on Kueue's configuration, so only Kueue's own word tells.
	case strings.Contains(refusal.Message, " unavailable in ClusterQueue"):
		return "its ClusterQueue has no quota of a resource that it asks for: " + refusal.Message
	// Kueue keeps the Workload out of the queue with no time of return, and the cause is neither Dayahead nor an
	// admission check.
	case requeued.Status == "False" && w.DelayMessage() == "" && w.RequeueAt().IsZero() &&
		requeued.Reason != "AdmissionCheck":
		return "Kueue does not queue it again: " + requeued.Message
	}
	return ""
}

// whyNoGPUs gives the reason for a Workload that asks for no whole GPUs.
func whyNoGPUs(w *object.Workload) string {
	for _, set := range w.Spec.PodSets {
		for name := range set.Requests {
			if strings.HasPrefix(string(name), "nvidia.com/mig-") {
				return "it asks for MIG slices, and a slice is not a GPU"
			}
		}
		if len(set.Template.Spec.ResourceClaims) > 0 {
			return "its resource claims are for no devices that are known to be whole GPUs"
		}
	}
	return "it asks for no GPUs"
}
