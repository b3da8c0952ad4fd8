package lever

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// Time returns the value for a time.
func Time(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// timeOf and numberOf give zero for a value that is not set. [Check] refuses one that is malformed.
func timeOf(value string) time.Time {
	t, _ := time.Parse(time.RFC3339, value)
	return t
}

func numberOf(value string) int64 {
	n, _ := strconv.ParseInt(value, 10, 64)
	return n
}

// Window is a reservation, written as "Nodes=n1,n2 From=… Until=… Overlap=false".
type Window model.Reservation

func (w Window) String() string {
	return fmt.Sprintf("Nodes=%s From=%s Until=%s Overlap=%t", strings.Join(w.Nodes, ","), Time(w.From), Time(w.Until), w.Overlap)
}

func windowOf(value string) Window {
	keys := keysOf(value)
	return Window{Nodes: list(keys["Nodes"]), From: timeOf(keys["From"]), Until: timeOf(keys["Until"]), Overlap: keys["Overlap"] == "true"}
}

// Hosts returns Slurm's names for the nodes. The model has a node for each GPU type of a host.
func (w Window) Hosts() []string {
	var hosts []string
	for _, node := range w.Nodes {
		host, _, _ := strings.Cut(node, ":")
		hosts = append(hosts, host)
	}
	return set(hosts)
}

// Place is where a job may start, written as "Partition=gpu Features=h100 Clusters= Pools=8xh100".
type Place struct {
	Partitions []string
	Features   string
	// Clusters is empty outside a federation.
	Clusters []string
	// Pools are what the action asked for. Slurm is not told of them.
	Pools []string
}

func (p Place) String() string {
	return fmt.Sprintf("Partition=%s Features=%s Clusters=%s Pools=%s",
		strings.Join(p.Partitions, ","), p.Features, strings.Join(p.Clusters, ","), strings.Join(p.Pools, ","))
}

// PlaceOf reads a value of [Placement].
func PlaceOf(value string) Place {
	keys := keysOf(value)
	return Place{list(keys["Partition"]), keys["Features"], list(keys["Clusters"]), list(keys["Pools"])}
}

func placeOfJob(job *record.Job) Place {
	return Place{Partitions: job.Partitions, Features: job.Features, Clusters: job.Siblings}
}

// settings returns what scontrol must set to get from one place to another.
func (p Place) settings(from Place) []string {
	var settings []string
	if !sameSet(p.Partitions, from.Partitions) {
		settings = append(settings, "Partition="+strings.Join(p.Partitions, ","))
	}
	if p.Features != from.Features {
		settings = append(settings, "Features="+p.Features)
	}
	if !sameSet(p.Clusters, from.Clusters) {
		settings = append(settings, "Clusters="+strings.Join(p.Clusters, ","))
	}
	return settings
}

// Check returns the job of a change, or why the change is not one that this package could have made.
func Check(c model.Change) (Job, error) {
	job, err := ParseJob(c.Object)
	if err != nil {
		return Job{}, err
	}
	if Kinds[c.Field] == "" || (c.Field == Headroom) != (job.ID == headroomID) {
		return Job{}, fmt.Errorf("job %s: Slurm has no lever %q", job.ID, c.Field)
	}
	for _, value := range []string{c.Old, c.New} {
		valid := value == ""
		switch c.Field {
		case SiteFactor, Nice:
			valid = value == strconv.FormatInt(numberOf(value), 10)
		case StartTime:
			valid = valid || !timeOf(value).IsZero()
		case Booking, Headroom:
			valid = valid || value == windowOf(value).String()
		case Binding:
			valid = valid || value == job.Reservation()
		case Placement:
			valid = value == PlaceOf(value).String() && len(PlaceOf(value).Partitions) > 0
		case Signal:
			valid = signals[c.New] != ""
		}
		if !valid {
			return Job{}, fmt.Errorf("job %s: %s cannot go from %q to %q", job.ID, c.Field, c.Old, c.New)
		}
	}
	return job, nil
}

func keysOf(value string) map[string]string {
	keys := map[string]string{}
	for word := range strings.FieldsSeq(value) {
		key, rest, _ := strings.Cut(word, "=")
		keys[key] = rest
	}
	return keys
}

func list(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, ",")
}

func set(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func sameSet(a, b []string) bool { return slices.Equal(set(a), set(b)) }
