package fleet

import (
	"slices"
	"strings"
	"time"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Tags takes those of the pod templates, then the owner's, then the Workload's own. The later one holds.
func Tags(w *object.Workload, owner *object.Owner) (tags map[string]string) {
	for i := range w.Spec.PodSets {
		tags = object.AddTags(tags, w.Spec.PodSets[i].Template.Annotations)
	}
	if owner != nil {
		tags = object.AddTags(tags, owner.Annotations)
	}
	return object.AddTags(tags, w.Annotations)
}

// Checkpoints reports whether a job's own tags permit a pause. The planner judges the value further.
func Checkpoints(tags map[string]string) bool { return permits(tags, "checkpoint") }

func permits(tags map[string]string, name string) bool {
	value, tagged := tags[name]
	return tagged && !slices.Contains([]string{"no", "false", "off", "0"}, strings.ToLower(value))
}

// Limit returns the longest that a job's present or next run may take.
func Limit(w *object.Workload, owner *object.Owner) (limit time.Duration, kind model.LimitKind) {
	kind = model.LimitUnset
	bound := func(seconds *int64, used int64) {
		if seconds != nil && (kind == model.LimitUnset || object.Seconds(*seconds-used) < limit) {
			limit, kind = object.Seconds(*seconds-used), model.LimitSet
		}
	}
	if w.Is(object.Finished) {
		bound(w.Spec.MaximumExecutionTimeSeconds, 0)
	} else {
		bound(w.Spec.MaximumExecutionTimeSeconds, w.Status.AccumulatedPastExecutionTimeSeconds)
	}
	if owner != nil {
		bound(owner.Spec.ActiveDeadlineSeconds, 0)
	}
	return limit, kind
}
