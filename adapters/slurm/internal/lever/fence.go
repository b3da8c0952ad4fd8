package lever

import (
	"slices"
	"strings"

	"dayahead/model"
)

// A fence keeps other jobs off the nodes of a reservation that is deleted, until the next reservation of those
// nodes is in place. Without it, Slurm would start other jobs there at once. A fence is itself a short
// reservation that no job is bound to, and it ends by itself.

// fenceSuffix follows the name of a job's reservation in the name of its fence.
const fenceSuffix = "_fence"

// FenceCommand returns the command that makes a fence before a change, or nil if none is needed. Nodes are fenced in
// two cases:
//   - A reservation or a headroom is replaced. The fence covers the new nodes.
//   - The reservation of a job that has started or ended is deleted. The fence covers the old nodes. The job may end
//     at any time, and its nodes should then go back to any job that was paused to make room for it.
func (v *View) FenceCommand(c model.Change) []string {
	fenced := windowOf(c.New)
	if !replacesReservation(c) && !MustReplaceHeadroom(c, v.Now) {
		fenced = windowOf(c.Old)
		// Nothing is replaced. No fence is needed if no reservation is deleted either, or if its job still waits.
		if c.Field != ReservationWindow || c.Old == "" || !v.Gone() && v.Phase == model.PhaseWaiting {
			return nil
		}
	}
	return []string{
		"scontrol", "create", "reservation=" + v.ReservationName() + fenceSuffix,
		"StartTime=now", "EndTime=" + slurmTime(v.Now.Add(fenceLength), v.Now),
		"Nodes=" + strings.Join(fenced.Hosts(), ","), "Users=" + v.User, "Flags=OVERLAP,IGNORE_JOBS",
	}
}

// DeleteFenceCommand returns the command that deletes the job's own fence.
func (v *View) DeleteFenceCommand() []string {
	return deleteReservationCommand(v.ReservationName() + fenceSuffix)
}

// UnfenceCommands returns the commands to run before a job is bound to its reservation. They delete every fence on that
// reservation's nodes, whichever job it was made for. They must not come later: Slurm 22.05 holds a bound job if it
// tries to schedule it while a fence covers its nodes.
func (v *View) UnfenceCommands(c model.Change) (commands [][]string) {
	if c.Field != ReservationBinding || c.New == "" {
		return nil
	}
	hosts := windowOf(v.Value(ReservationWindow)).Hosts()
	isReserved := func(node string) bool { return slices.Contains(hosts, node) }
	for i := range v.Reservations {
		r := &v.Reservations[i]
		isFence := IsOwnReservation(r.Name) && strings.HasSuffix(r.Name, fenceSuffix)
		if isFence && slices.ContainsFunc(windowOfRecord(r).Nodes, isReserved) {
			commands = append(commands, deleteReservationCommand(r.Name))
		}
	}
	return commands
}
