package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// fault is one thing that is wrong with the file. Its line is zero if it is about the whole file, or about a default.
type fault struct {
	line int
	text string
}

// faultList collects the faults of one file, and knows the line of each key in it.
type faultList struct {
	file string
	list []fault
	// lines gives the line of each path that the file has, such as "clusters[0].name".
	lines map[string]int
	// unfinishedLine is the number of the last line if it has no line end, as in a file that was cut off. Otherwise it is zero.
	unfinishedLine int
}

func newFaultList(file string) *faultList { return &faultList{file: file, lines: map[string]int{}} }

// add records a fault on a line. The path, which may be empty, is put before the cause.
func (f *faultList) add(line int, path, cause string) {
	if path != "" {
		cause = path + ": " + cause
	}
	if line > 0 && line == f.unfinishedLine && !strings.Contains(cause, "cut off") {
		cause += " (the file ends in the middle of this line; is it cut off?)"
	}
	f.list = append(f.list, fault{line, cause})
}

// addAt records an error about the value at a path. It does nothing for nil.
func (f *faultList) addAt(path string, err error) {
	if err != nil {
		f.add(f.lineNear(path), path, err.Error())
	}
}

// addPlannerErrors records each line of an error from [planner.Config.Validate], with its line in the file.
func (f *faultList) addPlannerErrors(err error) {
	if err == nil {
		return
	}
	for text := range strings.SplitSeq(err.Error(), "\n") {
		f.add(f.lineOfMessage(text), "", text)
	}
}

// lineOfMessage returns the line that a message of the planner is about. Such a message begins with a path, and may
// go on to name a key under that path, as its next word or in quotes:
//
//	keep_cycles is 0                   the line of keep_cycles
//	policy: slot is 0s                 the line of policy.slot
//	cloud: there is no pool "burst"    the line of cloud.burst
func (f *faultList) lineOfMessage(text string) int {
	path, rest, _ := strings.Cut(text, " ")
	path = strings.TrimSuffix(path, ":")
	word, _, _ := strings.Cut(rest, " ")
	_, quoted, _ := strings.Cut(rest, `"`)
	quoted, _, _ = strings.Cut(quoted, `"`)
	return cmp.Or(f.lines[path+"."+word], f.lines[path+"."+quoted], f.lineNear(path))
}

// lineNear returns the line of a path, or else of the nearest section around it that the file has.
func (f *faultList) lineNear(path string) int {
	for path != "" && f.lines[path] == 0 {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return f.lines[path]
}

// err returns the first faults in the order of the file, one to a line, or nil if there are none.
func (f *faultList) err() error {
	slices.SortFunc(f.list, func(a, b fault) int { return cmp.Or(a.line-b.line, strings.Compare(a.text, b.text)) })
	faults := slices.Compact(f.list)
	var errs []error
	for _, one := range faults[:min(maxShownFaults, len(faults))] {
		if one.line == 0 {
			errs = append(errs, fmt.Errorf("%s: %s", f.file, one.text))
		} else {
			errs = append(errs, fmt.Errorf("%s:%d: %s", f.file, one.line, one.text))
		}
	}
	if len(faults) > maxShownFaults {
		errs = append(errs, fmt.Errorf("and %d more", len(faults)-maxShownFaults))
	}
	return errors.Join(errs...)
}
