package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// fault has a line of zero if it is about the file as a whole, or about a default.
type fault struct {
	line int
	text string
}

func (d *decoder) fault(line int, path, cause string) {
	if path != "" {
		cause = path + ": " + cause
	}
	if line > 0 && line == d.openLine && !strings.Contains(cause, "cut off") {
		cause += " (the file ends in the middle of this line; is it cut off?)"
	}
	d.faults = append(d.faults, fault{line, cause})
}

// check records an error, if there is one, about the value at a path.
func (d *decoder) check(path string, err error) {
	if err != nil {
		d.fault(d.lineNear(path), path, err.Error())
	}
}

// adopt finds the lines for the planner's faults.
func (d *decoder) adopt(err error) {
	if err == nil {
		return
	}
	for text := range strings.SplitSeq(err.Error(), "\n") {
		d.fault(d.lineOfMessage(text), "", text)
	}
}

// lineOfMessage reads a message that begins with a path, and may go on to name a key under it:
// "keep_cycles is 0", "policy: slot is 0s", or `cloud: there is no pool "burst"`.
func (d *decoder) lineOfMessage(text string) int {
	path, rest, _ := strings.Cut(text, " ")
	path = strings.TrimSuffix(path, ":")
	word, _, _ := strings.Cut(rest, " ")
	_, quoted, _ := strings.Cut(rest, `"`)
	quoted, _, _ = strings.Cut(quoted, `"`)
	return cmp.Or(d.lines[path+"."+word], d.lines[path+"."+quoted], d.lineNear(path))
}

// UnknownNames picks out of a snapshot's warnings those about the file: a pool, node or site that no
// cluster has. It returns them as an error with their lines, and the other warnings as they are.
func (c *Config) UnknownNames(warnings []string) (others []string, err error) {
	d := decoder{file: c.file, lines: c.lines}
	for _, text := range warnings {
		path, _, _ := strings.Cut(text, ": ")
		if d.lines[path] == 0 {
			others = append(others, text)
			continue
		}
		d.fault(d.lineOfMessage(text), "", text+"; dayahead snapshot lists the sites and pools")
	}
	return others, d.err()
}

// lineNear returns the line of a path, or else of the nearest section around it that the file has.
func (d *decoder) lineNear(path string) int {
	for path != "" && d.lines[path] == 0 {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return d.lines[path]
}

// err returns the first faults in the order of the file, one to a line, or nil if there are none.
func (d *decoder) err() error {
	const shown = 10
	slices.SortFunc(d.faults, func(a, b fault) int { return cmp.Or(a.line-b.line, strings.Compare(a.text, b.text)) })
	faults := slices.Compact(d.faults)
	var errs []error
	for _, f := range faults[:min(shown, len(faults))] {
		if f.line == 0 {
			errs = append(errs, fmt.Errorf("%s: %s", d.file, f.text))
		} else {
			errs = append(errs, fmt.Errorf("%s:%d: %s", d.file, f.line, f.text))
		}
	}
	if len(faults) > shown {
		errs = append(errs, fmt.Errorf("and %d more", len(faults)-shown))
	}
	return errors.Join(errs...)
}

// suggest returns the way out for an unknown key.
func suggest(key string, known []string) string {
	key = strings.ToLower(key)
	if key == "token" || key == "jwt" {
		return "a token does not belong in this file; name its place with token_file or token_env, under slurm"
	}
	best, least := "", min(2, len(key)/2)+1
	for _, k := range known {
		if distance := levenshtein.ComputeDistance(key, k); distance < least {
			best, least = k, distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "the keys here are " + strings.Join(known, ", ")
}
