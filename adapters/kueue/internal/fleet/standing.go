package fleet

import (
	"strings"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// objection says why a job cannot be planned, if it cannot.
func (f *Fleet) objection(j *Job, s *site) string {
	w := j.Workload
	requeued := w.Condition(object.Requeued)
	switch {
	case s != f.home:
		return "it was submitted to the worker " + s.worker + ", and not through MultiKueue"
	case w.Copied():
		return "it is a MultiKueue manager's copy; list this cluster under that one's kueue.workers"
	case !w.Active():
		return "it is deactivated"
	case w.DeletionTimestamp != nil:
		return "it is being deleted"
	case w.Annotations["kueue.x-k8s.io/elastic-job"] == "true":
		return "it is elastic"
	case j.GPUs == 0:
		return noGPUs(w)
	case j.Phase == model.PhaseRunning:
		return ""
	case w.Annotations["kueue.x-k8s.io/admission-gated-by"] != "":
		return "its admission is gated by " + w.Annotations["kueue.x-k8s.io/admission-gated-by"]
	case w.Condition(object.QuotaReserved).Reason == "OnHold":
		return "it is on hold"
	case j.fit.why != "":
		return j.fit.why
	case requeued.Status == "False" && w.Delay() == "" && w.RequeueAt().IsZero() && requeued.Reason != "AdmissionCheck":
		return "Kueue does not queue it again: " + requeued.Message
	}
	return ""
}

func noGPUs(w *object.Workload) string {
	for _, set := range w.Spec.PodSets {
		for name := range set.Requests {
			if strings.HasPrefix(string(name), "nvidia.com/mig-") {
				return "it asks for MIG slices, and a slice is not a GPU"
			}
		}
		if len(set.Template.Spec.ResourceClaims) > 0 {
			return "it asks for devices by resource claims, which are not modelled"
		}
	}
	return "it asks for no GPUs"
}

func (f *Fleet) showSteering(j *Job) {
	w, o := j.Workload, &j.Observed
	r := w.Record
	if w.Copied() {
		return
	}
	if w.PriorityOverridden() {
		o.Overridden = append(o.Overridden, model.ActionPriority)
	} else if r.Priority != nil {
		o.Steering.Boost = r.Priority.Set - r.Priority.Was
	}
	if w.HoldOverridden() {
		o.Overridden, o.NotBefore = append(o.Overridden, model.ActionStartTime), w.RequeueAt()
	} else if r.Hold != nil && !w.Is(object.QuotaReserved) {
		o.Steering.StartTime = r.Hold.Until
	}
	if w.PinOverridden() {
		o.Overridden = append(o.Overridden, model.ActionPlacement)
	} else if r.Pin != nil {
		o.Steering.Pools = r.Pin.Pools
	}
	if room := w.Room(f.Now); room != nil {
		o.Steering.Reservation = &room.Reservation
	}
	o.Cannot = f.cannot(j)
}
