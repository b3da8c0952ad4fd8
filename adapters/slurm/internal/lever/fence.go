package lever

import (
	"slices"
	"strings"
	"time"

	"dayahead/model"
)

// Slurm starts other jobs on a window's nodes as soon as it is deleted, so a fence covers them until
// the next window is in place. It is a reservation that no job is bound to, and ends by itself.
const (
	fenceSuffix = "_fence"
	fenceLasts  = 20 * time.Second
)

// Commands returns those that make a change. A window is replaced by deleting it first.
func Commands(job Job, c model.Change, now time.Time) [][]string {
	command := Command(job, c, now)
	switch {
	case command == nil:
		return nil
	case replaces(c), MustReplace(c, now):
		return [][]string{deletion(job.Reservation()), command}
	}
	return [][]string{command}
}

func replaces(c model.Change) bool { return c.Field == Booking && c.Old != "" && c.New != "" }

// Fence returns the command that must come before a change, or none. Nodes are fenced when a window is
// replaced, and when that of a job which has started goes: it may end at any time, and a paused job is to get them back.
func (v *View) Fence(c model.Change) []string {
	w := windowOf(c.New)
	if !replaces(c) && !MustReplace(c, v.Now) {
		if w = windowOf(c.Old); c.Field != Booking || c.Old == "" || !v.Gone() && v.Phase == model.PhaseWaiting {
			return nil
		}
	}
	return []string{
		"scontrol", "create", "reservation=" + v.Reservation() + fenceSuffix, "StartTime=now", "EndTime=" + moment(v.Now.Add(fenceLasts), v.Now),
		"Nodes=" + strings.Join(w.Hosts(), ","), "Users=" + v.User, "Flags=OVERLAP,IGNORE_JOBS",
	}
}

// Unfenced returns the command that deletes the job's own fence.
func (v *View) Unfenced() []string { return deletion(v.Reservation() + fenceSuffix) }

// Unfence returns the commands that follow a change: once a job is bound, the fences on its nodes go.
func (v *View) Unfence(c model.Change) (commands [][]string) {
	if c.Field != Binding || c.New == "" {
		return nil
	}
	hosts := windowOf(v.Value(Booking)).Hosts()
	own := func(node string) bool { return slices.Contains(hosts, node) }
	for i := range v.Reservations {
		if r := &v.Reservations[i]; Ours(r.Name) && strings.HasSuffix(r.Name, fenceSuffix) && slices.ContainsFunc(windowOfRecord(r).Nodes, own) {
			commands = append(commands, deletion(r.Name))
		}
	}
	return commands
}
