package kueue

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// A change names a Workload, and a lever by its kind of action. A priority is the number in the
// Workload. Any other lever is empty where Dayahead has not set it.
const (
	overridden = "(set by a person)"
	paused     = "paused"
)

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// target returns the value that an action gives its lever.
func target(a model.Action, w *object.Workload) (string, error) {
	switch {
	case a.Kind == model.ActionPriority && a.Undo:
		return strconv.FormatInt(w.OwnPriority(), 10), nil
	case a.Kind == model.ActionPriority:
		return strconv.FormatInt(w.OwnPriority()+a.Boost, 10), nil
	case a.Kind == model.ActionPause:
		return paused, nil
	case a.Kind == model.ActionCopy:
	case a.Undo:
		return "", nil
	case a.Kind == model.ActionStartTime:
		return stamp(a.At), nil
	case a.Kind == model.ActionReservation:
		return roomText(model.Reservation{Nodes: a.Nodes, From: a.At, Until: a.Expires, Overlap: a.Overlap}), nil
	case a.Kind == model.ActionPlacement && len(a.Pools) == 0:
		return "", errors.New("a placement needs a pool")
	case a.Kind == model.ActionPlacement:
		return strings.Join(a.Pools, ","), nil
	}
	return "", errors.New("the cluster has no such action")
}

// value returns the present value of a change's lever.
func value(w *object.Workload, c model.Change) string {
	switch r := w.Record; model.ActionKind(c.Field) {
	case model.ActionPriority:
		return strconv.Itoa(int(w.Spec.Priority))
	case model.ActionStartTime:
		if w.HoldOverridden() {
			return overridden
		} else if r.Hold != nil {
			return stamp(r.Hold.Until)
		}
	case model.ActionReservation:
		if room := w.Room(time.Now()); room != nil {
			return roomText(room.Reservation)
		}
	case model.ActionPlacement:
		if w.PinOverridden() {
			return overridden
		} else if r.Pin != nil {
			return strings.Join(r.Pin.Pools, ",")
		}
	case model.ActionPause:
		if pauseOf(w) == c.Old && r.Pause == nil {
			return c.Old
		}
		return paused // The run that it was for is warned, or over.
	default:
	}
	return ""
}

// pauseOf names the run that a pause would end.
func pauseOf(w *object.Workload) string {
	if !w.Runs() {
		return "not running"
	}
	return fmt.Sprintf("run %d, since %s", w.Evictions()+1, stamp(w.Since(object.Admitted)))
}

func roomText(r model.Reservation) string {
	text := strings.Join(slices.Sorted(slices.Values(r.Nodes)), ",") + " " + stamp(r.From) + " " + stamp(r.Until)
	if r.Overlap {
		text += " overlap"
	}
	return text
}

func parseRoom(text string) (r model.Reservation, err error) {
	parts := strings.Split(text, " ")
	if len(parts) < 3 || parts[0] == "" {
		return r, errors.New("a reservation needs nodes and a window")
	}
	r.Nodes, r.Overlap = strings.Split(parts[0], ","), len(parts) > 3
	if r.From, err = time.Parse(time.RFC3339, parts[1]); err == nil {
		r.Until, err = time.Parse(time.RFC3339, parts[2])
	}
	return r, err
}

// Command says what [Writer.Apply] would write. That is API calls, which no one command line makes.
func (w *Writer) Command(c model.Change) string {
	ref, err := lever.ParseRef(c.Object)
	if err != nil {
		return "# " + err.Error()
	}
	var what string
	switch kind := model.ActionKind(c.Field); {
	case kind == model.ActionPriority:
		what = "set spec.priority from " + c.Old + " to " + c.New
	case kind == model.ActionPause:
		what = "annotate its pods with " + object.WarningKey + ", and then evict it until its pods are gone"
	case c.New == "":
		what = "take back its " + strings.ReplaceAll(c.Field, "_", " ")
	case kind == model.ActionStartTime:
		what = "set status.requeueState.requeueAt to " + c.New
	case kind == model.ActionReservation:
		what = "keep room for it, with placeholder Workloads and a hand-over: " + c.New
	default:
		what = "add a required node affinity for " + c.New
		if f := w.reader.last.Load(); f != nil && slices.ContainsFunc(strings.Split(c.New, ","), func(pool string) bool { return slices.Contains(f.State.Cloud, pool) }) {
			what += ", and open quota in Cohort " + f.RentCohort + " until it is admitted"
		}
	}
	return fmt.Sprintf("Workload %s/%s: %s", ref.Namespace, ref.Name, what)
}
