// Package object has the parts of Kueue's and Kubernetes' objects that Dayahead reads, and the [Record] that Dayahead
// keeps on a Workload. Start with [Workload].
//
// Each type reads both v1beta1 and v1beta2. Kueue's own types would need its conversion code and its many
// dependencies. A field without a JSON tag is matched by its Go name, ignoring case, so such a field must not be
// renamed.
package object

import (
	"encoding/json"
	"fmt"
	"strings"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dayahead/adapters/kueue/internal/kube"
)

// OwnerReference points to an owner.
type OwnerReference = meta.OwnerReference

// Meta is an object's metadata.
type Meta = meta.ObjectMeta

// Decode turns a raw object into a T. If T has the method findUnknownSettings or normalize, Decode then calls it.
// Decode drops two large fields from the raw object's metadata.
func Decode[T any](o *kube.Object) (*T, error) {
	// These two fields are most of an object's size, and the second repeats its environment variables.
	if metadata, ok := o.Object["metadata"].(map[string]any); ok {
		delete(metadata, "managedFields")
		if annotations, ok := metadata["annotations"].(map[string]any); ok {
			delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
		}
	}
	into := new(T)
	text, err := json.Marshal(o.Object)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s has a form that this Dayahead does not know: %w; upgrade Dayahead",
			o.GetKind(), strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/"), err)
	}
	if inspector, ok := any(into).(interface{ findUnknownSettings(raw map[string]any) }); ok {
		inspector.findUnknownSettings(o.Object)
	}
	if normalizer, ok := any(into).(interface{ normalize() }); ok {
		normalizer.normalize()
	}
	return into, nil
}

// AddTags copies each annotation of the form dayahead/NAME into tags, which may be nil, and returns the map. NAME is
// put in lower case with underscores: dayahead/max-racks becomes max_racks.
func AddTags(tags, annotations map[string]string) map[string]string {
	for key, value := range annotations {
		if name, ok := strings.CutPrefix(key, "dayahead/"); ok {
			if tags == nil {
				tags = map[string]string{}
			}
			tags[strings.ReplaceAll(strings.ToLower(name), "-", "_")] = strings.TrimSpace(value)
		}
	}
	return tags
}

// Owner is a Job, a JobSet or whatever else has a Workload.
type Owner struct {
	Meta `json:"metadata"`
	Spec struct{ ActiveDeadlineSeconds *int64 }
}

// Named is an object of which only the metadata matters.
type Named struct {
	Meta `json:"metadata"`
}
