package fleet

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Tags returns a job's tags, from the annotations of its pod templates, its owner and its Workload. Where they differ,
// the Workload overrides the owner, and the owner the templates. Among the templates, a checkpoint tag that says no
// overrides the others, since a pause stops all pods. owner may be nil.
func Tags(w *object.Workload, owner *object.Owner) (tags map[string]string) {
	refusal := ""
	for i := range w.Spec.PodSets {
		tags = object.AddTags(tags, w.Spec.PodSets[i].Template.Annotations)
		if !Checkpoints(tags) {
			refusal = cmp.Or(refusal, tags["checkpoint"])
		}
	}
	if refusal != "" {
		tags["checkpoint"] = refusal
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
	tighten := func(seconds *int64, usedSeconds int64) {
		if seconds != nil && (kind == model.LimitUnset || object.Seconds(*seconds-usedSeconds) < limit) {
			limit, kind = object.Seconds(*seconds-usedSeconds), model.LimitSet
		}
	}
	// A finished job is shown with its whole limit.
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
