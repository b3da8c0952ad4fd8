// Package tag reads the tags by which a job's owner tells Dayahead of a deadline, a checkpoint signal and the like. Start at
// [Values.Set].
package tag

import (
	"errors"
	"fmt"
	"strconv"
	"time"
)

// AnySite is the value of a sites tag that lets a job run at every site.
const AnySite = "any"

// FewestRacks is the value of [Values.MaxRacks] for max_racks=min: as few racks as can hold the job.
const FewestRacks = -1

// Values is what a job's tags ask for. docs/job-owners.md explains each tag.
type Values struct {
	Class string
	// Deadline is absolute, and Within counts from the job's first submission. At most one of the two is set.
	Deadline time.Time
	Within   time.Duration
	// Checkpoint permits a pause, and Rent a run on rented nodes.
	Checkpoint, Rent bool
	// Data names the datasets that the job reads, and Sites where it may run beside its home.
	Data, Sites []string
	// MemoryGB is the least memory of each GPU.
	MemoryGB float64
	// MaxRacks is a count, FewestRacks, or zero if the job does not ask.
	MaxRacks   int
	MinRuntime time.Duration
}

// Set parses one tag, such as name "deadline" with value "6h", into v. If the tag is unknown or malformed, Set leaves v
// unchanged and returns an error that says what to write instead.
func (v *Values) Set(name, value string) error {
	next := *v
	var complaint string
	var ok bool
	switch name {
	case "class":
		next.Class = value
		ok = value != ""
		complaint = "is not a class"
	case "deadline":
		next.Deadline, next.Within, ok = parseDeadline(value)
		complaint = "is not a time with a zone or a duration; write 2026-03-03T18:00Z or 6h"
	case "checkpoint":
		next.Checkpoint, ok = parseYesNo(value)
		if !ok { // Naming a signal also means yes.
			next.Checkpoint = true
			ok = signalName.MatchString(value)
		}
		complaint = "is not a signal that a job can catch; write USR1"
	case "rent":
		next.Rent, ok = parseYesNo(value)
		complaint = "is neither yes nor no"
	case "data":
		next.Data = splitList(value)
		ok = len(next.Data) > 0
		complaint = "names no dataset"
	case "sites":
		next.Sites = splitList(value)
		ok = len(next.Sites) > 0
		complaint = "names no site; write any, or a list such as fra+ams"
	case "gpu_memory":
		next.MemoryGB, ok = parseGB(value)
		complaint = "is not a size in gigabytes; write 80 or 80GB"
	case "max_racks":
		next.MaxRacks, ok = parseRacks(value)
		complaint = "is not a count of racks; write 2, or min for the fewest that hold the job"
	case "min_runtime":
		next.MinRuntime, ok = parseDuration(value)
		complaint = "is not a duration; write 90m or 2h"
	default:
		return fmt.Errorf("unknown tag %q; known are checkpoint, class, data, deadline, gpu_memory, max_racks, min_runtime, rent, sites", name)
	}
	if !ok {
		return errors.New(name + " " + strconv.Quote(value) + " " + complaint)
	}
	*v = next
	return nil
}
