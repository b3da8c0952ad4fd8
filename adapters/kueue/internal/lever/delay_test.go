package lever

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dayahead/adapters/kueue/internal/object"
)

func TestWhichDelayIsDue(t *testing.T) {
	now := time.Now().UTC().Truncate(time.Second)
	soon, later := now.Add(time.Minute), now.Add(time.Hour)
	type trait func(*object.Workload)
	is := func(kind string, status meta.ConditionStatus, message string) trait {
		return func(w *object.Workload) {
			w.Status.Conditions = append(w.Status.Conditions, meta.Condition{Type: kind, Status: status, Message: message, LastTransitionTime: meta.NewTime(now)})
		}
	}
	out := func(until time.Time, message string) trait {
		return func(w *object.Workload) {
			w.Status.RequeueState.RequeueAt = meta.NewTime(until)
			is(object.Requeued, "False", message)(w)
		}
	}
	hold := func(until time.Time) trait {
		return func(w *object.Workload) { w.Record.Hold = &object.Hold{Until: until, Made: now} }
	}
	stopping := func(w *object.Workload) { w.Record.Pause = new(object.Pause) }
	graceful := func(w *object.Workload) {
		w.Spec.PodSets = make([]object.PodSet, 1)
		w.Spec.PodSets[0].Template.Spec.TerminationGracePeriodSeconds = new(int64(60))
	}
	held, paused, release := object.HeldMessage(later), out(soon, object.PausedMessage), new(Delay)

	for name, c := range map[string]struct {
		traits []trait
		fence  time.Time
		// write is nil where nothing is written.
		write *Delay
	}{
		"a hold that stands":                        {traits: []trait{hold(later), out(later, held)}},
		"a hold that Kueue erased":                  {traits: []trait{hold(later)}, write: &Delay{later, held}},
		"a hold on a job that was admitted":         {traits: []trait{hold(later), out(later, held), is(object.QuotaReserved, "True", "")}, write: release},
		"a hold that a person ended":                {traits: []trait{hold(later), is(object.Requeued, "True", "backoff")}, fence: soon},
		"a hold that a person moved":                {traits: []trait{hold(later), out(soon, held)}},
		"the same, after its record went":           {traits: []trait{out(soon, held)}},
		"a hold that Kueue fails to end":            {traits: []trait{out(now.Add(-time.Minute), object.HeldMessage(now.Add(-time.Minute)))}, write: release},
		"Kueue's own wait":                          {traits: []trait{hold(later), out(soon, "pods were not ready")}, fence: later},
		"a rival":                                   {fence: soon, write: &Delay{soon, object.HandOverMessage}},
		"a rival that is held for longer":           {traits: []trait{hold(later), out(later, held)}, fence: soon},
		"a rival after the hand-over":               {traits: []trait{out(soon, object.HandOverMessage)}, write: release},
		"a hold taken back while old pods stop":     {traits: []trait{out(later, held), is(object.Evicted, "True", ""), stopping, graceful}, write: &Delay{soon, object.PausedMessage}},
		"a paused job":                              {traits: []trait{paused}},
		"a paused job that is due":                  {traits: []trait{paused, hold(now)}, write: release},
		"the same, while its old pods are stopping": {traits: []trait{paused, hold(now), stopping}},
	} {
		w := new(object.Workload)
		for _, give := range c.traits {
			give(w)
		}
		if due, differs := DueDelay(w, now, c.fence); assert.Equal(t, c.write != nil, differs, name) && differs {
			assert.Equal(t, *c.write, due, name)
		}
	}
}
