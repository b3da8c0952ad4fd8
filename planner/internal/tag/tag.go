// Package tag reads the tags by which a job's owner tells Dayahead of a deadline, a checkpoint signal and the like.
package tag

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"dayahead/model/input"
)

// AnySite in a sites tag stands for all of them.
const AnySite = "any"

// FewestRacks as MaxRacks asks for as few racks as can hold the job.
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

// Set reads one tag. It changes nothing if the tag is malformed.
func (c *Values) Set(name, value string) error {
	next := *c
	var way string
	var ok bool
	switch name {
	case "class":
		next.Class, ok, way = value, value != "", "is not a class"
	case "deadline":
		next.Deadline, next.Within, ok = parseDeadline(value)
		way = "is not a time with a zone or a duration; write 2026-03-03T18:00Z or 6h"
	case "checkpoint":
		if next.Checkpoint, ok = parseSwitch(value); !ok {
			next.Checkpoint, ok = true, signalName.MatchString(value)
		}
		way = "is not a signal that a job can catch; write USR1"
	case "rent":
		next.Rent, ok = parseSwitch(value)
		way = "is neither yes nor no"
	case "data":
		next.Data = splitList(value)
		ok, way = len(next.Data) > 0, "names no dataset"
	case "sites":
		next.Sites = splitList(value)
		ok, way = len(next.Sites) > 0, "names no site; write any, or a list such as fra+ams"
	case "gpu_memory":
		next.MemoryGB, ok = parseGB(value)
		way = "is not a size in gigabytes; write 80 or 80GB"
	case "max_racks":
		next.MaxRacks, ok = parseRacks(value)
		way = "is not a count of racks; write 2, or min for the fewest that hold the job"
	case "min_runtime":
		next.MinRuntime, ok = parseSpan(value)
		way = "is not a duration; write 90m or 2h"
	default:
		return fmt.Errorf("unknown tag %q; known are checkpoint, class, data, deadline, gpu_memory, max_racks, min_runtime, rent, sites", name)
	}
	if !ok {
		return errors.New(name + " " + strconv.Quote(value) + " " + way)
	}
	*c = next
	return nil
}

var signalName = regexp.MustCompile(`(?i)^((SIG)?(HUP|INT|QUIT|USR1|USR2|TERM|ALRM|URG|XCPU|TSTP|CONT)|[23]|1[0245])$`)

// parseSwitch takes a tag without a value for yes.
func parseSwitch(value string) (on, ok bool) {
	switch strings.ToLower(value) {
	case "", "yes", "true", "on":
		return true, true
	case "no", "false", "off", "0":
		return false, true
	}
	return value == "1", value == "1"
}

// splitList takes more than commas, since those part the tags in a Slurm comment.
func splitList(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("+,:;| ", r) })
}

func parseDeadline(value string) (at time.Time, within time.Duration, ok bool) {
	if within, ok = parseSpan(value); ok {
		return time.Time{}, within, within > 0
	}
	if at, ok = input.ParseTime(value); !ok || at.Year() < 1970 || at.Year() >= 9999 {
		return time.Time{}, 0, false
	}
	return at, 0, true
}

// parseSpan reads a Go duration, which may begin with whole days: "2d12h".
func parseSpan(value string) (time.Duration, bool) {
	var span time.Duration
	if count, rest, found := strings.Cut(value, "d"); found {
		days, err := strconv.ParseUint(count, 10, 12)
		if span = time.Duration(days) * 24 * time.Hour; err != nil || rest == "" {
			return span, err == nil
		}
		value = rest
	}
	rest, err := time.ParseDuration(value)
	return span + rest, err == nil && rest >= 0 && span+rest >= 0
}

func parseGB(value string) (float64, bool) {
	number := strings.ToUpper(value)
	for _, unit := range []string{"GIB", "GI", "GB", "G"} {
		number = strings.TrimSuffix(number, unit)
	}
	gb, err := strconv.ParseFloat(number, 64)
	return gb, err == nil && gb >= 0 && gb < math.MaxInt32
}

func parseRacks(value string) (int, bool) {
	if value == "min" {
		return FewestRacks, true
	}
	racks, err := strconv.Atoi(value)
	return racks, err == nil && racks > 0
}
