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

// Cluster is one configured cluster with its adapters. Name replaces the cluster's name in the states that Reader returns.
type Cluster struct {
	Name   string
	Reader Reader
	// Writer is nil for a cluster that is only read.
	Writer Writer
	// Modes gives the mode of each kind of action. A kind that the map leaves out is not taken. A nil map makes all kinds autonomous.
	Modes map[model.ActionKind]settings.Mode
	// Unproven, if set, reports whether a kind of action has yet to be shown to work. Such a kind needs approval even in autonomous mode.
	Unproven func(model.ActionKind) bool
	// Guard is nil for a cluster that needs none, such as a simulated one.
	Guard Guard
	// Meter is nil for a cluster whose GPUs are not monitored.
	Meter Meter
}

// Reader reports the state of one cluster, including the jobs that ended since endedSince. A zero time asks for
// no ended jobs. Read fails rather than return a part of the nodes, or of the jobs that wait or run.
// The planner keeps the state, so the reader must not change the state afterwards.
type Reader interface {
	Read(ctx context.Context, endedSince time.Time) (model.State, error)
}

// Writer carries out actions on one cluster.
type Writer interface {
	// Prepare reads the job again and returns the changes that the action needs, without making them.
	Prepare(ctx context.Context, a model.Action) ([]model.Change, error)
	// Apply makes a change, but only if the field still has the change's Old value. Otherwise it returns
	// model.ErrChanged, or model.ErrGone if the job is gone.
	Apply(ctx context.Context, c model.Change) error
	// Current returns the present value of a change's field.
	Current(ctx context.Context, c model.Change) (string, error)
	// Command returns what Apply would run.
	Command(c model.Change) string
}

// Guard is what a real cluster needs beside a Writer: a dead-man switch, and a way to learn which values Dayahead set,
// since the scheduler does not record that.
type Guard interface {
	// Recall tells the cluster's reader and writer which changes are in force, on all clusters.
	Recall(inForce []model.Change)
	// Arm sets the dead-man switch: at the given time, the cluster takes back these changes, and its own among those last
	// given to Recall. changes are this cluster's, and are in force or about to be made. A later call of Arm replaces the
	// switch. With no changes of either kind Arm removes the switch, and at may then be zero.
	Arm(ctx context.Context, changes []model.Change, at time.Time) error
}

// Meter measures what jobs do with their GPUs.
type Meter interface {
	// Measure returns the GPU use of each of a state's jobs, in their order, or nil for a job of which it knows nothing.
	// Each job's Use holds the meter's previous result, from which the meter carries on. With an error, Measure
	// may still return what it could measure. It must end in a bounded time, and must not change the state.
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
