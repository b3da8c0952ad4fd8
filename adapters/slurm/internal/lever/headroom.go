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

const headroomID = "headroom"

// HeadroomOf returns what stands for a cluster's headroom where a job is named. A reservation must
// admit some user, and every cluster has root.
func HeadroomOf(cluster string) Job { return Job{Cluster: cluster, ID: headroomID, User: "root"} }

// Keep returns what makes a window the headroom.
func (v *View) Keep(w Window, layout translate.Layout) ([]model.Change, error) {
	// With OVERLAP it is in the way of no reservation that an administrator or Dayahead makes later.
	w.From, w.Until, w.Overlap = w.From.Truncate(time.Second), w.Until.Truncate(time.Second), true
	hosts := w.Hosts()
	switch {
	case v.Has(Headroom, w.String()):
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
		// It would keep the long jobs of that reservation off their own nodes.
		r := &v.Reservations[i]
		taken := windowOfRecord(r).Nodes
		k := slices.IndexFunc(taken, func(node string) bool { return slices.Contains(hosts, node) })
		if k >= 0 && !Ours(r.Name) && r.Start.Before(w.Until) && r.End.After(v.Now) {
			return nil, fmt.Errorf("node %s is reserved for %s", taken[k], r.Name)
		}
	}
	return v.change(Headroom, w.String()), nil
}

// Kept returns the headroom that stands, or nil.
func (v *View) Kept() *model.Reservation {
	value, _ := v.present(Headroom)
	if value == "" {
		return nil
	}
	w := windowOf(value)
	return &model.Reservation{Nodes: w.Nodes, From: w.From, Until: w.Until}
}

// HeadroomEdits tells whether a person has changed the headroom, or deleted it before its end.
func (v *View) HeadroomEdits() (changed, deleted bool) {
	const skew = 2 * time.Second
	c, ok := v.InForce[Headroom]
	if !ok || c.New == "" {
		return false, false
	}
	if v.reservation() == nil {
		return false, windowOf(c.New).Until.After(v.Now.Add(skew))
	}
	return !v.Has(Headroom, c.New), false
}

// Lingering returns the command that deletes a headroom which is over but still has the name, or none.
func (v *View) Lingering() []string {
	for _, r := range v.Reservations {
		if r.Name == v.Reservation() && !r.End.After(v.Now) {
			return deletion(r.Name)
		}
	}
	return nil
}

// MustReplace reports whether a change moves a headroom that has begun or is about to, which Slurm does not allow.
func MustReplace(c model.Change, now time.Time) bool {
	const margin = 5 * time.Second
	return c.Field == Headroom && c.Old != "" && c.New != "" && !windowOf(c.Old).From.After(now.Add(margin))
}

// headroomCommand moves it by one update, so that the nodes are fenced throughout. No job is bound
// to it; if root bound one all the same, the flags would keep Slurm from killing or holding that.
func headroomCommand(job Job, c model.Change, now time.Time) []string {
	if c.New == "" {
		return deletion(job.Reservation())
	}
	w := windowOf(c.New)
	settings := []string{
		"reservation=" + job.Reservation(), "StartTime=" + moment(w.From, now), "EndTime=" + moment(w.Until, time.Time{}), "Nodes=" + strings.Join(w.Hosts(), ","),
	}
	if c.Old != "" && !MustReplace(c, now) {
		return append([]string{"scontrol", "update"}, settings...)
	}
	return slices.Concat([]string{"scontrol", "create"}, settings, []string{"Users=" + job.User, "Flags=FLEX,NO_HOLD_JOBS_AFTER,IGNORE_JOBS,OVERLAP"})
}
