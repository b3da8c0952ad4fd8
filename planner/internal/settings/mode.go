package settings

import (
	"fmt"

	"dayahead/model"
)

// Mode says how far Dayahead may go with a cluster, or with one kind of action on it.
type Mode string

// The modes.
const (
	// Shadow plans and compares, and writes nothing.
	Shadow Mode = "shadow"
	// Advisor writes only what a person has approved.
	Advisor Mode = "advisor"
	// Autonomous writes without asking.
	Autonomous Mode = "autonomous"
)

// Check fails unless m is one of the three modes.
func (m Mode) Check() error {
	if m != Shadow && m != Advisor && m != Autonomous {
		return fmt.Errorf("unknown mode %q; use %s, %s or %s", string(m), Shadow, Advisor, Autonomous)
	}
	return nil
}

// Kinds lists the kinds of action on a job, from the least intrusive to the most.
func Kinds() []model.ActionKind {
	return []model.ActionKind{
		model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement, model.ActionCopy, model.ActionPause,
	}
}
