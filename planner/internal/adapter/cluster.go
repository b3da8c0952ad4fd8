// Package adapter says what the planner needs of a cluster: a reader, and for steering a writer and a guard.
// The packages under dayahead/adapters implement them.
package adapter

import (
	"cmp"
	"context"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/settings"
)

// Cluster is a reader with the name that it goes by, which replaces the one in its states.
type Cluster struct {
	Name   string
	Reader Reader
	// Writer is nil for a cluster that is only watched.
	Writer Writer
	// Modes says how each kind of action is taken. One that it leaves out is not taken. Nil makes all autonomous.
	Modes map[model.ActionKind]settings.Mode
	// Unproven, if set, reports whether a kind of action has yet to be shown to work. Until then it is only advised.
	Unproven func(model.ActionKind) bool
	// Guard is nil for a cluster that needs none.
	Guard Guard
	// Meter is nil for a cluster whose GPUs are not monitored.
	Meter Meter
}

// Reader reports the state of one cluster, with the jobs that ended since a time. A zero time needs
// none of those. It fails unless it could read all else. The planner keeps the state, so the reader
// must not change it afterwards.
type Reader interface {
	Read(ctx context.Context, endedSince time.Time) (model.State, error)
}

// Writer carries out actions on one cluster.
type Writer interface {
	// Prepare reads the job again and returns the changes that the action takes, without making them.
	Prepare(ctx context.Context, a model.Action) ([]model.Change, error)
	// Apply makes a change, but only if the value is still its Old.
	Apply(ctx context.Context, c model.Change) error
	// Current returns the present value of a change's field.
	Current(ctx context.Context, c model.Change) (string, error)
	// Command returns what Apply would run.
	Command(c model.Change) string
}

// Guard is what a real cluster needs beside a Writer, since it does not know which values are ours.
type Guard interface {
	// Recall tells the cluster's reader and writer which changes are in force, on all clusters.
	Recall(inForce []model.Change)
	// Arm has the cluster take back these changes and the recalled ones at a time, unless it is armed again before.
	Arm(ctx context.Context, inForce []model.Change, at time.Time) error
}

// Meter measures what jobs do with their GPUs.
type Meter interface {
	// Measure returns the use of each of a state's jobs, in their order, or nil for one of which it
	// knows nothing. It carries on from a job's Use, which is its own last result. With an error it
	// may still return what it could measure. It must end in a bounded time, and not change the state.
	Measure(ctx context.Context, state *model.State, now time.Time) ([]*model.Use, error)
}

// ModeOf returns how far Dayahead may go with one kind of action on a cluster.
func ModeOf(c *Cluster, kind model.ActionKind) settings.Mode {
	switch {
	case c.Writer == nil:
		return settings.Shadow
	case c.Modes != nil && c.Modes[kind] != settings.Autonomous:
		return cmp.Or(c.Modes[kind], settings.Shadow)
	case c.Unproven != nil && c.Unproven(kind):
		return settings.Advisor
	}
	return settings.Autonomous
}

// Hangs is how long a call must take before its failure says that the cluster does not answer.
const Hangs = 3 * time.Second
