package execute

import (
	"context"
	"strings"

	"dayahead/model"
	"dayahead/planner/internal/observed"
)

// Preview returns the commands that some actions would run, and only reads. It returns none if the cluster would
// refuse one of the actions, or if calls_per_cycle is used up. A refusal counts towards the lever's back-off.
// A reservation that depends on a placement
// among the same actions cannot be prepared yet, and is shown as a comment.
func (e *Executor) Preview(ctx context.Context, actions []model.Action) (commands []string) {
	if limit := e.config.CallsPerCycle; limit > 0 && e.calls+len(actions) > limit {
		return nil
	}
	placed := false
	for _, action := range actions {
		writer := e.clusters.Named(action.Job.Cluster).Writer
		e.calls++
		changes, err := writer.Prepare(ctx, action)
		switch {
		case err != nil && placed && action.Kind == model.ActionReservation:
			commands = append(commands, "# then reserve "+strings.Join(action.Nodes, ",")+", which can be spelled out only once the job is placed")
		case err != nil:
			e.backOffs.record(observed.LeverOf(action.Job, action.Kind), err, action.Due, e.config)
			return nil
		}
		for _, c := range changes {
			commands = append(commands, writer.Command(c))
		}
		placed = placed || action.Kind == model.ActionPlacement
	}
	return commands
}
