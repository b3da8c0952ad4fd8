package fleet

import (
	"slices"
	"strings"
	"time"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Tags returns a job's tags, from the annotations of its pod templates, its owner and its Workload. If they differ,
// the later of these counts. owner may be nil.
func Tags(w *object.Workload, owner *object.Owner) (tags map[string]string) {
	for i := range w.Spec.PodSets {
		tags = object.AddTags(tags, w.Spec.PodSets[i].Template.Annotations)
	}
	if owner != nil {
		tags = object.AddTags(tags, owner.Annotations)
	}
	return object.AddTags(tags, w.Annotations)
}

// Checkpoints reports whether a job's own tags permit a pause. The planner checks the tag's value further.
func Checkpoints(tags map[string]string) bool { return tagPermits(tags, "checkpoint") }

// tagPermits reports whether a tag is there, with any value but one that means no.
func tagPermits(tags map[string]string, name string) bool {
	value, tagged := tags[name]
	return tagged && !slices.Contains([]string{"no", "false", "off", "0"}, strings.ToLower(value))
}

// TimeLimit returns the longest that a job's present or next run may take. That is what remains of the Workload's
// maximum execution time, or the owner's active deadline if that is less. owner may be nil.
func TimeLimit(w *object.Workload, owner *object.Owner) (limit time.Duration, kind model.LimitKind) {
	kind = model.LimitUnset
	tighten := func(seconds *int64, used int64) {
		if seconds != nil && (kind == model.LimitUnset || object.Seconds(*seconds-used) < limit) {
			limit, kind = object.Seconds(*seconds-used), model.LimitSet
		}
	}
	if w.Is(object.Finished) {
		tighten(w.Spec.MaximumExecutionTimeSeconds, 0)
	} else {
		tighten(w.Spec.MaximumExecutionTimeSeconds, w.Status.AccumulatedPastExecutionTimeSeconds)
	}
	if owner != nil {
		tighten(owner.Spec.ActiveDeadlineSeconds, 0)
	}
	return limit, kind
}
