//go:build e2e

package test_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/test/slurmlab"
)

// levers is what the simulator's writer and Slurm's have in common.
type levers interface {
	Prepare(ctx context.Context, a model.Action) ([]model.Change, error)
	Apply(ctx context.Context, c model.Change) error
	Current(ctx context.Context, c model.Change) (string, error)
	Command(c model.Change) string
}

// hand works a cluster's levers as the planner does, and keeps the changes in force.
type hand struct {
	t      *testing.T
	reader planner.Reader
	levers levers
	// writer and bin, the folder of its tools, are not set for the simulator.
	writer  *slurm.Writer
	bin     string
	inForce []model.Change
	known   map[string]model.JobID
}

// steer returns a hand on a lab, with the operator's tools.
func steer(t *testing.T, lab *slurmlab.Lab, o slurm.Options, options ...slurm.WriterOptions) *hand {
	t.Helper()
	o.BinDir = lab.Tools(t, slurmlab.Operator)
	reader, err := slurm.NewReader(o)
	require.NoError(t, err)
	writer, err := slurm.NewWriter(reader, append(options, slurm.WriterOptions{})[0])
	require.NoError(t, err)
	return &hand{t: t, reader: reader, levers: writer, writer: writer, bin: o.BinDir}
}

// emptyAfter clears a lab's queue and reservations when the test ends.
func emptyAfter(t *testing.T, lab *slurmlab.Lab) {
	t.Cleanup(func() {
		lab.Await(t, "squeue -h -o %A | xargs -r scancel --quiet; squeue -h | wc -l", "0")
		lab.Run(t, slurmlab.Root, `scontrol -o show reservations | sed -n 's/^\(ReservationName=[^ ]*\).*/\1/p' | xargs -rn1 scontrol delete`)
	})
}

func (h *hand) state() model.State {
	state, err := h.reader.Read(h.t.Context(), time.Time{})
	require.NoError(h.t, err)
	return state
}

func (h *hand) all(id string) []model.Observed {
	return slices.DeleteFunc(h.state().Jobs, func(o model.Observed) bool { return o.ID.ID != id })
}

func (h *hand) job(id string) model.Observed { return jobIn(h.t, h.state(), id) }

func (h *hand) on(id string, a model.Action) model.Action {
	if _, seen := h.known[id]; !seen {
		h.known = map[string]model.JobID{}
		for _, job := range h.state().Jobs {
			h.known[job.ID.ID] = job.ID
		}
	}
	require.Contains(h.t, h.known, id)
	a.Job = h.known[id]
	return a
}

// do carries out an action, and checks that each change is then seen to be made.
func (h *hand) do(id string, a model.Action) []model.Change {
	h.t.Helper()
	changes, err := h.levers.Prepare(h.t.Context(), h.on(id, a))
	require.NoError(h.t, err)
	for _, c := range changes {
		h.apply(c)
	}
	return changes
}

func (h *hand) apply(c model.Change) {
	h.t.Helper()
	require.NoError(h.t, h.levers.Apply(h.t.Context(), c), h.levers.Command(c))
	now, err := h.levers.Current(h.t.Context(), c)
	require.NoError(h.t, err)
	assert.Equal(h.t, c.New, now, "%+v", c)
	if i := slices.IndexFunc(h.inForce, func(f model.Change) bool { return f.Object == c.Object && f.Field == c.Field }); i >= 0 {
		h.inForce[i].New = c.New
	} else {
		h.inForce = append(h.inForce, c)
	}
	if h.inForce = slices.DeleteFunc(h.inForce, func(f model.Change) bool { return f.Once || f.Old == f.New }); h.writer != nil {
		h.writer.Recall(h.inForce)
	}
}

func (h *hand) forget() {
	h.inForce = nil
	h.writer.Recall(nil)
}

// revert swaps the changes, the last one first.
func (h *hand) revert(changes []model.Change) {
	h.t.Helper()
	for _, c := range slices.Backward(slices.Clone(changes)) {
		h.apply(swapped(c))
	}
}

func (h *hand) refuses(id string, a model.Action, reason string) {
	h.t.Helper()
	_, err := h.levers.Prepare(h.t.Context(), h.on(id, a))
	assert.ErrorContains(h.t, err, reason)
}

func swapped(c model.Change) model.Change {
	c.Old, c.New = c.New, c.Old
	return c
}

var pause = model.Action{Kind: model.ActionPause}

func boost(by int64) model.Action { return model.Action{Kind: model.ActionPriority, Boost: by} }

func startAt(at time.Time) model.Action { return model.Action{Kind: model.ActionStartTime, At: at} }

func place(pools ...string) model.Action {
	return model.Action{Kind: model.ActionPlacement, Pools: pools}
}

func undo(kind model.ActionKind) model.Action { return model.Action{Kind: kind, Undo: true} }

func reserve(from time.Time, nodes ...string) model.Action {
	return model.Action{Kind: model.ActionReservation, At: from, Expires: from.Add(15 * time.Minute), Nodes: nodes}
}

func in(d time.Duration) time.Time { return time.Now().Add(d).Truncate(time.Second).UTC() }
