package object

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// The values of a ClusterQueue's preemption policies. An empty one means Never.
const (
	PreemptNever             = "Never"
	PreemptLower             = "LowerPriority"
	PreemptLowerOrNewerEqual = "LowerOrNewerEqualPriority"
	PreemptAny               = "Any"
)

// PreemptionConfigKey is the annotation by which a ClusterQueue takes further preemption rules from a PreemptionConfig.
const PreemptionConfigKey = "kueue.x-k8s.io/preemption-config-name"

// Policies say which running Workloads a ClusterQueue's waiting ones may evict.
type Policies struct {
	// WithinClusterQueue is for the queue's own Workloads.
	WithinClusterQueue string
	// ReclaimWithinCohort is for the Workloads of other queues that borrow.
	ReclaimWithinCohort string
	// BorrowWithinCohort lets a Workload evict in other queues even if it has to borrow quota itself.
	BorrowWithinCohort struct {
		Policy string
		// MaxPriorityThreshold is the highest priority of a victim, or nil for no limit.
		MaxPriorityThreshold *int32
	}
}

// knownSettings has each field of a ClusterQueue's spec that bears on preemption or on the order of its Workloads,
// with the values that Dayahead knows. A nil list accepts any value.
var knownSettings = map[string][]string{
	"spec.preemption":                                         nil,
	"spec.preemption.withinClusterQueue":                      {PreemptNever, PreemptLower, PreemptLowerOrNewerEqual},
	"spec.preemption.reclaimWithinCohort":                     {PreemptNever, PreemptLower, PreemptAny},
	"spec.preemption.borrowWithinCohort":                      nil,
	"spec.preemption.borrowWithinCohort.policy":               {PreemptNever, PreemptLower},
	"spec.preemption.borrowWithinCohort.maxPriorityThreshold": nil,
	"spec.flavorFungibility.whenCanPreempt":                   nil,
	"spec.queueingStrategy":                                   {"StrictFIFO", "BestEffortFIFO"},
	"spec.admissionScope.admissionMode":                       {usageBasedMode, "NoAdmissionFairSharing"},
}

// findUnknownSettings fills in UnknownFields and UnknownValues from the raw object. A newer Kueue may have ways to
// preempt that decoding would drop silently.
func (q *ClusterQueue) findUnknownSettings(raw map[string]any) {
	spec, _ := raw["spec"].(map[string]any)
	// The keys of a selector are the site's own labels, and may be called anything.
	spec = maps.Clone(spec)
	delete(spec, "namespaceSelector")
	q.findUnknownBelow("spec", spec)
}

// findUnknownBelow checks the raw value at a path such as "spec.preemption", and all the fields inside it.
func (q *ClusterQueue) findUnknownBelow(path string, value any) {
	values, known := knownSettings[path]
	if !known && strings.Contains(strings.ToLower(path), "preempt") {
		q.UnknownFields = append(q.UnknownFields, path)
		return
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			q.findUnknownBelow(path+"."+key, value[key])
		}
	case []any:
		for _, item := range value {
			q.findUnknownBelow(path, item)
		}
	case string:
		if values != nil && value != "" && !slices.Contains(values, value) {
			q.UnknownValues = append(q.UnknownValues, fmt.Sprintf("%s: %s", path, value))
		}
	}
}

// Preemption is one eviction of a Workload to make room for another.
type Preemption struct {
	Victim *Workload
	// By is the UID of the preempting Workload. It is empty if Kueue's message does not give it.
	By types.UID
	At time.Time
}

// preemptorInMessage matches "Preempted to accommodate a workload (UID: 1f0c…, JobUID: …) due to …".
var preemptorInMessage = regexp.MustCompile(`\(UID: ([^,)]+)`)

// Preemption returns the preemption that ended the Workload's last run, if there was one. Kueue shows it only until
// the Workload gets quota again.
func (w *Workload) Preemption() (p Preemption, preempted bool) {
	if !w.Is(Preempted) {
		return Preemption{}, false
	}
	p = Preemption{Victim: w, At: w.TrueSince(Preempted)}
	if match := preemptorInMessage.FindStringSubmatch(w.Condition(Preempted).Message); match != nil {
		p.By = types.UID(match[1])
	}
	return p, true
}

// Same reports whether p and other are the same preemption, seen twice.
func (p Preemption) Same(other Preemption) bool {
	return p.Victim.UID == other.Victim.UID && p.At.Equal(other.At)
}
