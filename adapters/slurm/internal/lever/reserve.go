package lever

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

// unreserve returns the changes that remove the job's reservation. The job is unbound first, since Slurm does not
// delete a reservation that is in use.
func (v *View) unreserve() []model.Change {
	var changes []model.Change
	if !v.Gone() && v.Value(ReservationBinding) == v.ReservationName() {
		changes = v.changeTo(ReservationBinding, "")
	}
	return append(changes, v.changeTo(ReservationWindow, "")...)
}

// Reserve returns the changes that give the job a reservation in place of any that it had. Slurm cannot shift a
// reservation that has begun, so the job is unbound, the reservation is replaced, and the job is bound again.
// w has the reservation's nodes and times, and layout the cluster's pools and partitions.
func (v *View) Reserve(w Window, layout translate.Layout) ([]model.Change, error) {
	w.From = w.From.Truncate(time.Second)
	w.Until = w.Until.Truncate(time.Second)
	// If the reservation is already as wanted, only the binding may be missing.
	if v.AgreesWith(ReservationWindow, w.String()) {
		return v.changeTo(ReservationBinding, v.ReservationName()), nil
	}
	if err := v.checkReservation(w, layout); err != nil {
		return nil, err
	}
	// Of unreserve's changes only the unbinding is kept, since the change to the new window deletes the old one
	// itself.
	changes := slices.DeleteFunc(v.unreserve(), func(c model.Change) bool { return c.Field == ReservationWindow })
	// changeTo would not do here, since it sees the binding from before the unbinding.
	bind := model.Change{Object: v.String(), Field: ReservationBinding, New: v.ReservationName()}
	return slices.Concat(changes, v.changeTo(ReservationWindow, w.String()), []model.Change{bind}), nil
}

// checkReservation fails if the job could not use the window, or if the window conflicts with another reservation.
func (v *View) checkReservation(w Window, layout translate.Layout) error {
	job := v.Record
	hosts := w.Hosts()                           // Slurm's names for the window's nodes
	required, _ := hostlist.Expand(job.Required) // Slurm wrote the list, so it can be read.
	switch {
	case len(hosts) == 0:
		return errors.New("the reservation names no nodes")
	case !w.Until.After(w.From) || !w.Until.After(v.Now):
		return errors.New("the reservation must expire after its start, and after now")
	case v.AtOtherCluster:
		return errors.New("it waits at another cluster, and a reservation holds only at this one")
	case slices.ContainsFunc(required, func(node string) bool { return !slices.Contains(hosts, node) }):
		return fmt.Errorf("it requires the nodes %s, and would never start in a reservation that lacks them", job.Required)
	}
	for _, node := range hosts {
		if !layout.InPartitions(node, job.Partitions) {
			return fmt.Errorf("there is no node %q in its partition %s", node, strings.Join(job.Partitions, ","))
		}
	}
	for i := range v.Reservations {
		if r := &v.Reservations[i]; r.Name != v.ReservationName() {
			if err := v.checkConflict(w, hosts, r, layout); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkConflict fails if the window w conflicts with another reservation, r. hosts are the window's nodes.
//   - If w has no OVERLAP flag, the two must not hold a node at the same time, unless r has that flag.
//   - If w has the flag, the job could run on the nodes of other reservations. So r must be Dayahead's own, or be
//     outside the job's partitions or the time in which the job could run.
func (v *View) checkConflict(w Window, hosts []string, r *record.Reservation, layout translate.Layout) error {
	flagged := func(flags ...string) bool {
		return slices.ContainsFunc(r.Flags, func(flag string) bool { return slices.Contains(flags, flag) })
	}
	taken := windowOfRecord(r).Nodes
	if !w.Overlap {
		i := slices.IndexFunc(taken, func(node string) bool { return slices.Contains(hosts, node) })
		if i >= 0 && !flagged("OVERLAP") && r.Start.Before(w.Until) && r.End.After(w.From) && r.End.After(v.Now) {
			return fmt.Errorf("node %s is then reserved for %s", taken[i], r.Name)
		}
		return nil
	}
	// The job may start at any time from now until the window ends, and on any node of its partitions.
	timeLimit := v.Record.Limit
	beginsBeforeJobEnds := !timeLimit.Set || r.Start.Before(w.Until.Add(time.Duration(timeLimit.Value)*time.Minute))
	repeats := flagged("HOURLY", "DAILY", "WEEKLY", "WEEKDAY", "WEEKEND")
	mayMeetInTime := beginsBeforeJobEnds && (r.End.After(v.Now) || repeats)
	inJobPartitions := func(node string) bool { return layout.InPartitions(node, v.Record.Partitions) }
	if mayMeetInTime && !IsOwnReservation(r.Name) && slices.ContainsFunc(taken, inJobPartitions) {
		return fmt.Errorf("with OVERLAP it could run into reservation %s, which is someone else's", r.Name)
	}
	return nil
}
