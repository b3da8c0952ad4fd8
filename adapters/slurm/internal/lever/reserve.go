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

// unreserve unbinds before it deletes, since Slurm keeps a reservation that is in use.
func (v *View) unreserve() []model.Change {
	var changes []model.Change
	if !v.Gone() && v.Value(Binding) == v.Reservation() {
		changes = v.change(Binding, "")
	}
	return append(changes, v.change(Booking, "")...)
}

// Reserve returns what gives the job a window in place of any that it had. Slurm cannot move a
// reservation that has begun, so the job lets go of the old one, which is then replaced.
func (v *View) Reserve(w Window, layout translate.Layout) ([]model.Change, error) {
	w.From, w.Until = w.From.Truncate(time.Second), w.Until.Truncate(time.Second)
	if v.Has(Booking, w.String()) {
		return v.change(Binding, v.Reservation()), nil
	}
	if err := v.mayReserve(w, layout); err != nil {
		return nil, err
	}
	object := v.String()
	changes := slices.DeleteFunc(v.unreserve(), func(c model.Change) bool { return c.Field == Booking })
	return slices.Concat(changes, v.change(Booking, w.String()), []model.Change{{Object: object, Field: Binding, New: v.Reservation()}}), nil
}

func (v *View) mayReserve(w Window, layout translate.Layout) error {
	job, hosts := v.Record, w.Hosts()
	required, _ := hostlist.Expand(job.Required) // Slurm wrote it
	switch {
	case len(hosts) == 0:
		return errors.New("it names no nodes")
	case !w.Until.After(w.From) || !w.Until.After(v.Now):
		return errors.New("it must expire after its start, and after now")
	case v.Away:
		return errors.New("it waits at another cluster, and a reservation holds only at this one")
	case slices.ContainsFunc(required, func(node string) bool { return !slices.Contains(hosts, node) }):
		return fmt.Errorf("it requires the nodes %s, and Slurm would park it in a reservation of others", job.Required)
	}
	for _, node := range hosts {
		if !layout.InPartitions(node, job.Partitions) {
			return fmt.Errorf("there is no node %q in its partition %s", node, strings.Join(job.Partitions, ","))
		}
	}
	for i := range v.Reservations {
		if r := &v.Reservations[i]; r.Name != v.Reservation() {
			if err := v.clash(w, hosts, r, layout); err != nil {
				return err
			}
		}
	}
	return nil
}

// clash says why a window cannot stand beside another reservation, if it cannot.
func (v *View) clash(w Window, hosts []string, r *record.Reservation, layout translate.Layout) error {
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
	// The job may start at once or as the window closes, and on any node of its partitions.
	limit := v.Record.Limit
	reached := (!limit.Set || r.Start.Before(w.Until.Add(time.Duration(limit.Value)*time.Minute))) &&
		(r.End.After(v.Now) || flagged("HOURLY", "DAILY", "WEEKLY", "WEEKDAY", "WEEKEND"))
	if reached && !Ours(r.Name) && slices.ContainsFunc(taken, func(node string) bool { return layout.InPartitions(node, v.Record.Partitions) }) {
		return fmt.Errorf("with OVERLAP it could run into reservation %s, which is someone else's", r.Name)
	}
	return nil
}
