package lever

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/model"
)

//go:embed undo.sh
var undoFunctions string

// undoOrder puts a job back in its place before it is free to start, and that before its site factor
// is compared, which Slurm shows only then.
var undoOrder = []string{Headroom, Booking, Placement, StartTime, Nice, SiteFactor}

// UndoScript returns a shell script that takes back the changes to one cluster, or nothing if there
// are none. The same changes in any order give the same script. It also looks for tools in binDir.
func UndoScript(changes []model.Change, cluster, binDir string) (string, error) {
	lines := map[string][]string{}
	for _, c := range changes {
		if c.Once || c.Old == c.New {
			continue
		}
		job, err := Check(c)
		if err != nil {
			return "", err
		}
		if line := undoLine(job, c); line != "" && job.Cluster == cluster {
			lines[c.Field] = append(lines[c.Field], line)
		}
	}
	var all []string
	for _, field := range undoOrder {
		all = append(all, set(lines[field])...)
	}
	if len(all) == 0 {
		return "", nil
	}
	if binDir != "" {
		all = slices.Insert(all, 0, "PATH=$PATH:"+Line(binDir))
	}
	return undoFunctions + strings.Join(all, "\n") + "\nexit 0\n", nil
}

// undoLine has nothing for a binding, which goes with its reservation.
func undoLine(job Job, c model.Change) string {
	epoch := func(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }
	steps := []string{Line("job", job.ID, job.User, epoch(job.Submitted))}
	then := func(words ...string) { steps = append(steps, Line(words...)) }
	back := settingsOf(model.Change{Field: c.Field, Old: c.New, New: c.Old}, time.Time{})
	switch {
	case c.New == "" || len(back) == 0 || c.Field == Binding || c.Field == Signal:
		return ""
	case c.Field == Headroom:
		w, name := windowOf(c.New), job.Reservation()
		return Line("window", name, epoch(w.Until), strings.Join(w.Hosts(), ","), epoch(w.From)) + " && remove " + name
	case c.Field == Booking:
		w, name := windowOf(c.New), job.Reservation()
		return fmt.Sprintf("if %s; then %s && is Reservation %s && update Reservation=; remove %[3]s; fi",
			Line("window", name, epoch(w.Until), strings.Join(w.Hosts(), ",")), steps[0], name)
	case c.Field == StartTime:
		then("is", "EligibleTime", epoch(timeOf(c.New)))
		then("begin", back[0])
		return strings.Join(steps, " && ")
	case c.Field == Placement:
		to := PlaceOf(c.New)
		then("lists", "Partition", strings.Join(to.Partitions, ","))
		if then("is", "Feature", to.Features); to.Clusters != nil {
			then("lists", "SiblingsViable", strings.Join(to.Clusters, ","))
		}
	case c.Field == Nice:
		then("is", "Nice", c.New)
	case c.Field == SiteFactor:
		then("factor", c.New)
	}
	then(append([]string{"update"}, back...)...)
	return strings.Join(steps, " && ")
}
