package object

import (
	"encoding/json"
	"strings"
	"time"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dayahead/model"
)

// Dayahead's own annotations and labels.
const (
	// RecordKey is the annotation of a Workload that holds a Record, and of the Cohort that holds its old quotas.
	RecordKey = "steering.dayahead/record"
	// WarningKey is the annotation that tells a pod when it will be stopped.
	WarningKey = "steering.dayahead/pause-at"
	// RoleKey labels the Workloads that Dayahead makes, as Placeholder or Probe.
	RoleKey     = "steering.dayahead/role"
	Placeholder = "placeholder"
	Probe       = "probe"
	// NodeKey is the annotation that names a placeholder's node.
	NodeKey = "steering.dayahead/node"
)

// Record is what Dayahead has set on a Workload, with the old values. It lives in the cluster, so
// that all can be followed through and taken back without the sidecar's store.
type Record struct {
	Priority *Boost `json:"priority,omitempty"`
	Pin      *Pin   `json:"pin,omitempty"`
	Hold     *Hold  `json:"hold,omitempty"`
	Room     *Room  `json:"room,omitempty"`
	Pause    *Pause `json:"pause,omitempty"`
}

// Raised is a number before and after Dayahead set it.
type Raised struct {
	Was int64 `json:"was"`
	Set int64 `json:"set"`
}

// Boost is a Workload's priority before and after Dayahead set it.
type Boost struct {
	Raised
	// Class is the value that its WorkloadPriorityClass had then, or nil if that is not known.
	Class *int64 `json:"class,omitempty"`
}

// Hold is a start time, and when it was set.
type Hold struct {
	Until time.Time `json:"until"`
	Made  time.Time `json:"made"`
}

// Room is a reservation, and when it was made.
type Room struct {
	model.Reservation
	Made time.Time `json:"made"`
}

// Pause is one that is under way.
type Pause struct {
	// Run is the admission that it ends, and At when the warning is over.
	Run time.Time `json:"run"`
	At  time.Time `json:"at"`
	// Holds has the GPUs that come free, by node.
	Holds map[string]int `json:"holds,omitempty"`
	// Worker is the MultiKueue cluster that has the pods.
	Worker string `json:"worker,omitempty"`
}

// Pin is a required node affinity that is added to the pod sets' own.
type Pin struct {
	// Pools are those of the placement, and Terms select them. Rent names the flavors whose quota is to be opened.
	Pools []string                `json:"pools,omitempty"`
	Terms []core.NodeSelectorTerm `json:"terms,omitempty"`
	Rent  []string                `json:"rent,omitempty"`
	// Racks is set only while the job is handed its reserved nodes.
	Racks *core.NodeSelectorRequirement `json:"racks,omitempty"`
	// Withdrawn says that it was taken back while Kueue had the pod sets frozen.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Was has the own affinity of each pod set that is pinned, or nil where it had none.
	Was map[string]*core.NodeSelector `json:"was"`
}

// readRecord takes a record that cannot be read for none, so that all values count as the owner's.
func readRecord(text string) (r Record) {
	if text == "" || json.Unmarshal([]byte(text), &r) != nil {
		return Record{}
	}
	return r
}

// Annotation returns the value for a merge patch, which is nil for an empty record.
func (r Record) Annotation() any {
	if r == (Record{}) {
		return nil
	}
	text, _ := json.Marshal(r) //nolint:errchkjson // It has only plain values.
	return string(text)
}

// Role is empty unless Dayahead made the Workload.
func (w *Workload) Role() string {
	// A label can be copied from a user's Job, but such a Workload has a controller.
	if meta.GetControllerOfNoCopy(&w.Meta) != nil {
		return ""
	}
	return w.Labels[RoleKey]
}

// The messages of the conditions by which Dayahead keeps a Workload out of the queue. Kueue copies that of an eviction.
const (
	ours            = "Dayahead: "
	heldMessage     = ours + "held until "
	FencedMessage   = ours + "held for some seconds, while nodes are handed to another job"
	PausedMessage   = ours + "paused to follow the plan"
	ReleasedMessage = ours + "released"
)

// HeldMessage names the time, so that a person's change to it shows.
func HeldMessage(until time.Time) string { return heldMessage + until.UTC().Format(time.RFC3339) }

// Delay returns the message under which Dayahead keeps the Workload out of the queue, or "".
func (w *Workload) Delay() string {
	requeued, evicted := w.Condition(Requeued), w.Condition(Evicted)
	switch {
	case w.Is(Evicted) && w.Is(QuotaReserved) && evicted.Message == PausedMessage && !w.RequeueAt().IsZero():
		return PausedMessage
	case requeued.Status == meta.ConditionFalse && strings.HasPrefix(requeued.Message, ours):
		return requeued.Message
	}
	return ""
}

// HoldOverridden reports whether a person has moved or ended Dayahead's hold. A hold that Kueue has
// lost leaves no trace instead.
func (w *Workload) HoldOverridden() bool {
	hold, requeued := w.Record.Hold, w.Condition(Requeued)
	if hold == nil {
		return false
	}
	if delay := w.Delay(); strings.HasPrefix(delay, heldMessage) {
		return !w.RequeueAt().IsZero() && delay != HeldMessage(w.RequeueAt()) || w.RequeueAt().IsZero() && time.Now().Before(hold.Until)
	}
	// Kueue's clock may be a little ahead of this one.
	ended, due := requeued.LastTransitionTime.Time, hold.Until.Add(-2*time.Second)
	return w.Is(Requeued) && requeued.Message != ReleasedMessage && !ended.Before(hold.Made) && ended.Before(due)
}

// kueueResetBoost reports whether the priority is back at the value of the Workload's class. Each time
// that Kueue starts, it sets that value on every Workload with a WorkloadPriorityClass.
func (w *Workload) kueueResetBoost() bool {
	boost, priority := w.Record.Priority, int64(w.Spec.Priority)
	if boost == nil || priority == boost.Set || !w.HasWorkloadClass() {
		return false
	}
	if boost.Class != nil {
		return priority == *boost.Class
	}
	return priority == boost.Was
}

// PriorityOverridden reports whether a person has changed the priority that Dayahead set.
func (w *Workload) PriorityOverridden() bool {
	return w.Record.Priority != nil && w.Record.Priority.Set != int64(w.Spec.Priority)
}

// OwnPriority is the priority without Dayahead's boost.
func (w *Workload) OwnPriority() int64 {
	if w.Record.Priority != nil && !w.PriorityOverridden() {
		return w.Record.Priority.Was
	}
	return int64(w.Spec.Priority)
}

// Room returns the reservation, unless it has run out.
func (w *Workload) Room(now time.Time) *Room {
	if room := w.Record.Room; room != nil && now.Before(room.Until) {
		return room
	}
	return nil
}
