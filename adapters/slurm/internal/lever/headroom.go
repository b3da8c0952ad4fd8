package lever

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

// headroomID stands in the place of a job's id for the headroom, whose reservation is thus dayahead_headroom.
const headroomID = "headroom"

// HeadroomOf returns the Job that stands for a cluster's headroom in changes and views. The headroom is a
// reservation that always lies a little ahead, so that only jobs which end before it can start on its nodes. Its
// user is root, since a reservation must admit some user, and every cluster has root.
func HeadroomOf(cluster string) Job { return Job{Cluster: cluster, ID: headroomID, User: "root"} }

// SetHeadroom returns the change that makes a window the headroom. It returns none if the headroom is that window
// already.
func (v *View) SetHeadroom(w Window, layout translate.Layout) ([]model.Change, error) {
	w.From = w.From.Truncate(time.Second)
	w.Until = w.Until.Truncate(time.Second)
	// With OVERLAP, an administrator or Dayahead can still reserve the headroom's nodes later.
	w.Overlap = true
	hosts := w.Hosts()
	switch {
	case v.AgreesWith(Headroom, w.String()):
		return nil, nil
	case len(hosts) == 0:
		return nil, errors.New("it names no nodes")
	case !w.From.After(v.Now) || !w.Until.After(w.From):
		return nil, errors.New("it must start after now, and expire after its start")
	}
	if i := slices.IndexFunc(hosts, func(node string) bool { return !layout.HasHost(node) }); i >= 0 {
		return nil, fmt.Errorf("there is no node %q", hosts[i])
	}
	for i := range v.Reservations {
		// On the nodes of someone else's reservation, a headroom would keep that reservation's long jobs from
		// starting.
		r := &v.Reservations[i]
		taken := windowOfRecord(r).Nodes
		k := slices.IndexFunc(taken, func(node string) bool { return slices.Contains(hosts, node) })
		if k >= 0 && !IsOwnReservation(r.Name) && r.Start.Before(w.Until) && r.End.After(v.Now) {
			return nil, fmt.Errorf("node %s is reserved for %s", taken[k], r.Name)
		}
	}
	return v.changeTo(Headroom, w.String()), nil
}

// CurrentHeadroom returns the headroom that the cluster has, or nil.
func (v *View) CurrentHeadroom() *model.Reservation {
	value, _ := v.currentAndOriginal(Headroom)
	if value == "" {
		return nil
	}
	w := windowOf(value)
	return &model.Reservation{Nodes: w.Nodes, From: w.From, Until: w.Until}
}

// HeadroomEdits tells whether a person has changed the headroom, or deleted it before its end. Both are false if
// Dayahead has no headroom in force.
func (v *View) HeadroomEdits() (changed, deleted bool) {
	c, ok := v.InForce[Headroom]
	if !ok || c.New == "" {
		return false, false
	}
	if v.ownReservation() == nil {
		return false, windowOf(c.New).Until.After(v.Now.Add(clockTolerance))
	}
	return !v.AgreesWith(Headroom, c.New), false
}

// DeleteExpiredCommand returns the command that deletes a headroom which is over, or nil if Slurm lists none. While
// Slurm lists an old headroom, its name is not free for a new one.
func (v *View) DeleteExpiredCommand() []string {
	for _, r := range v.Reservations {
		if r.Name == v.ReservationName() && !r.End.After(v.Now) {
			return deleteReservationCommand(r.Name)
		}
	}
	return nil
}

// MustReplaceHeadroom reports whether a change alters a headroom that has begun or is about to. Slurm does not allow
// that as an update, so the reservation must be deleted and made anew.
func MustReplaceHeadroom(c model.Change, now time.Time) bool {
	return c.Field == Headroom && c.Old != "" && c.New != "" && !windowOf(c.Old).From.After(now.Add(headroomUpdateMargin))
}

// headroomCommand returns the command that makes, alters or deletes the headroom. Where possible, one update alters
// it, so that the nodes are never unreserved. No job is bound to the headroom; if root bound one all the same, the
// flags would keep Slurm from killing or holding that job.
func headroomCommand(job Job, c model.Change, now time.Time) []string {
	if c.New == "" {
		return deleteReservationCommand(job.ReservationName())
	}
	w := windowOf(c.New)
	settings := []string{
		"reservation=" + job.ReservationName(),
		"StartTime=" + slurmTime(w.From, now),
		// With the zero time as the present, the end is never written as "now".
		"EndTime=" + slurmTime(w.Until, time.Time{}),
		"Nodes=" + strings.Join(w.Hosts(), ","),
	}
	if c.Old != "" && !MustReplaceHeadroom(c, now) {
		return append([]string{"scontrol", "update"}, settings...)
	}
	creation := []string{"Users=" + job.User, "Flags=FLEX,NO_HOLD_JOBS_AFTER,IGNORE_JOBS,OVERLAP"}
	return slices.Concat([]string{"scontrol", "create"}, settings, creation)
}
