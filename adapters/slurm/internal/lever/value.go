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

// FormatTime returns a time as the value of a change: in UTC and RFC 3339.
func FormatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// timeOf and numberOf read a value of a change, and give zero for one that is not set. They need no error, since
// [CheckChange] refuses a malformed value.
func timeOf(value string) time.Time {
	t, _ := time.Parse(time.RFC3339, value)
	return t
}

func numberOf(value string) int64 {
	n, _ := strconv.ParseInt(value, 10, 64)
	return n
}

// Window is the nodes and times of a reservation. As a value it is written "Nodes=n1,n2 From=… Until=…
// Overlap=false". Overlap is Slurm's flag OVERLAP: it lets the job start although its time limit reaches into a later
// reservation of Dayahead's.
type Window model.Reservation

func (w Window) String() string {
	return fmt.Sprintf("Nodes=%s From=%s Until=%s Overlap=%t",
		strings.Join(w.Nodes, ","), FormatTime(w.From), FormatTime(w.Until), w.Overlap)
}

// windowOf reads a value of [ReservationWindow] or [Headroom].
func windowOf(value string) Window {
	keys := keysOf(value)
	return Window{
		Nodes:   splitList(keys["Nodes"]),
		From:    timeOf(keys["From"]),
		Until:   timeOf(keys["Until"]),
		Overlap: keys["Overlap"] == "true",
	}
}

// Hosts returns Slurm's names for the window's nodes, sorted. Dayahead counts each type of GPU in a Slurm node (a
// host) as a node of its own, so "n1:a100" and "n1:h100" are both the host n1.
func (w Window) Hosts() []string {
	var hosts []string
	for _, node := range w.Nodes {
		host, _, _ := strings.Cut(node, ":")
		hosts = append(hosts, host)
	}
	return sortedSet(hosts)
}

// Place is where a job may start. As a value it is written "Partition=gpu Features=h100 Clusters= Pools=8xh100",
// where 8xh100 is the name of a pool.
type Place struct {
	Partitions []string
	// Features is the job's --constraint.
	Features string
	// Clusters is empty outside a federation.
	Clusters []string
	// Pools are those that the action asked for. Slurm is not told of them, but a later read needs them to say which
	// placement is in force. They are empty in the place that the job's owner gave it.
	Pools []string
}

func (p Place) String() string {
	return fmt.Sprintf("Partition=%s Features=%s Clusters=%s Pools=%s",
		strings.Join(p.Partitions, ","), p.Features, strings.Join(p.Clusters, ","), strings.Join(p.Pools, ","))
}

// PlaceOf reads a value of [Placement].
func PlaceOf(value string) Place {
	keys := keysOf(value)
	return Place{splitList(keys["Partition"]), keys["Features"], splitList(keys["Clusters"]), splitList(keys["Pools"])}
}

// placeOfJob returns where Slurm now lets a job start. A job's siblings are the clusters of its federation that may
// run it.
func placeOfJob(job *record.Job) Place {
	return Place{Partitions: job.Partitions, Features: job.Features, Clusters: job.Siblings}
}

// settingsFrom returns the settings for "scontrol update" that change a job's place to p, if it is now from.
func (p Place) settingsFrom(from Place) []string {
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

// keysOf splits a value into its Key=Value words.
func keysOf(value string) map[string]string {
	keys := map[string]string{}
	for word := range strings.FieldsSeq(value) {
		key, rest, _ := strings.Cut(word, "=")
		keys[key] = rest
	}
	return keys
}

// splitList splits a list at its commas. Empty text gives nil.
func splitList(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, ",")
}

// sortedSet returns the names in order, each once.
func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func sameSet(a, b []string) bool { return slices.Equal(sortedSet(a), sortedSet(b)) }
