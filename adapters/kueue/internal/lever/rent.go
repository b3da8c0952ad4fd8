package lever

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/object"
)

// Rent raises a Cohort's quota to so many GPUs of some flavors, and sets that of the others back.
// A quota that a person has changed counts as the old one from then on.
func (h Hand) Rent(ctx context.Context, cohort string, gpus map[string]int, resources []core.ResourceName) error {
	return again(ctx, func() error {
		raw, err := h.Get(ctx, kube.Cohorts, "", cohort)
		if err != nil {
			return err
		}
		read, err := object.Decode[object.Cohort](raw)
		if err != nil {
			return err
		}
		was, next := map[string]object.Raised{}, map[string]object.Raised{}
		_ = json.Unmarshal([]byte(read.Annotations[object.RecordKey]), &was) // Without a record, all quota is a person's.
		groups, _, err := unstructured.NestedSlice(raw.Object, "spec", "resourceGroups")
		if err != nil {
			return err
		}
		for g, group := range read.Spec.ResourceGroups {
			for f, flavor := range group.Flavors {
				for r, quota := range flavor.Resources {
					key, has := flavor.Name+" "+string(quota.Name), quota.NominalQuota.Value()
					raised := raise(was[key], has, int64(gpus[flavor.Name]), slices.Contains(resources, quota.Name))
					if next[key] = raised; raised.Set != has {
						item(item(groups[g], "flavors", f), "resources", r).(map[string]any)["nominalQuota"] = raised.Set
					}
				}
			}
		}
		maps.DeleteFunc(next, func(_ string, r object.Raised) bool { return r.Set == r.Was })
		if maps.Equal(was, next) && (len(next) > 0 || read.Annotations[object.RecordKey] == "") {
			return nil
		}
		var record any
		if text, _ := json.Marshal(next); len(next) > 0 { //nolint:errchkjson // It has only numbers.
			record = string(text)
		}
		_, err = h.Merge(ctx, kube.Cohorts, "", cohort, map[string]any{
			"metadata": map[string]any{"resourceVersion": read.ResourceVersion, "annotations": map[string]any{object.RecordKey: record}},
			"spec":     map[string]any{"resourceGroups": groups},
		})
		return err
	})
}

// Contends reports whether a waiting Workload could be given a rented flavor that was not meant for it.
func Contends(f *fleet.Fleet, w *object.Workload, flavor string) bool {
	return w.Waits() && w.Role() == "" && w.Placement() == nil &&
		slices.ContainsFunc(f.Fit(w).Options, func(o fleet.Option) bool { return o.Flavor.Rented && o.Flavor.Name == flavor })
}

// Loose reports whether a waiting Workload may be in the queue during a hand-over, since it cannot be held.
func Loose(f *fleet.Fleet, w *object.Workload, now time.Time) bool {
	const handOver = 30 * time.Second
	return (f.MayHold(w) != nil || !Delayable(w, now)) && !w.RequeueAt().After(now.Add(handOver))
}

// raise returns a quota's own value, and the one that it should have.
func raise(last object.Raised, has, want int64, isGPU bool) object.Raised {
	if last.Set == has {
		has = last.Was
	}
	if !isGPU {
		want = has
	}
	return object.Raised{Was: has, Set: max(has, want)}
}

// item is for a list that decoding has shown to be there.
func item(parent any, field string, i int) any { return parent.(map[string]any)[field].([]any)[i] }
