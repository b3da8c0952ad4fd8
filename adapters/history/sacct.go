package history

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// sacctColumns are those of sacct that are read.
var sacctColumns = []string{
	"jobid", "jobidraw", "cluster", "user", "account", "jobname", "comment", "submitline", "state",
	"submit", "start", "end", "elapsed", "elapsedraw", "suspended", "timelimit", "timelimitraw",
	"alloctres", "reqtres", "allocgres", "reqgres", "nnodes", "allocnodes", "reqnodes",
}

// freeText are the columns that may hold a line break or the delimiter, which sacct does not escape.
var freeText = []string{
	"jobname", "comment", "submitline", "constraints", "admincomment", "systemcomment", "extra",
	"workdir", "stdout", "stderr", "stdin", "container", "wckey",
}

// sacctNumbers refuses 3.600, since sacct prints no fractions and a spreadsheet may have set off thousands.
var sacctNumbers = numbers{commaMayBeDecimal: true}

// jobID matches 12, 12_3, 12_[4-9%2], 12+1 and their steps.
var jobID = regexp.MustCompile(`^\d+(_\d+|_\[.*|\+\d+)?(\.\S+)?$`)

// readSacct reads the output of sacct --parsable or --parsable2.
func (in *reading) readSacct(t *table) error {
	if err := checkSacctHeader(t); err != nil {
		return fmt.Errorf("line %d: %w", max(1, t.headerLine), err)
	}
	var runs []run
	var previous run
	err := in.eachRow(t, func(r row) error {
		if r.endsLastCell() {
			in.note(r.at, "further line of the text in the last column, ignored")
			return nil
		}
		next, err := in.sacctRun(r, previous)
		switch {
		case err != nil:
			return err
		case strings.Contains(next.id, "."):
			in.skip(r.at, "step of a job")
			return nil
		case len(runs) == maxJobs:
			return errTooManyJobs()
		case next.guessedHour:
			in.note(r.at, repeatedHour)
		}
		if runs = append(runs, next); next.id != previous.id {
			previous = next
		}
		return nil
	})
	if err != nil {
		return err
	}
	return in.keepRuns(runs)
}

func checkSacctHeader(t *table) error {
	var missing []string
	if !t.has("submit") {
		missing = append(missing, "Submit")
	}
	if !t.has("elapsed", "elapsedraw") && (!t.has("start") || !t.has("end")) {
		missing = append(missing, "Elapsed")
	}
	if !t.has("alloctres", "reqtres", "allocgres", "reqgres") {
		missing = append(missing, "AllocTRES")
	}
	if len(missing) > 0 {
		return fmt.Errorf("sacct's columns lack %s; run sacct --allusers --allocations --duplicates --parsable2 --starttime now-14days --format %s",
			strings.Join(missing, " and "), importFormat)
	}
	return nil
}

// endsLastCell is true of what follows a line break in the last column, when no delimiter closes that.
func (r row) endsLastCell() bool {
	if len(r.cells) >= len(r.names) || !slices.Contains(freeText, r.names[len(r.names)-1]) {
		return false
	}
	return len(r.cells) == 1 || !jobID.MatchString(r.get("jobid", "jobidraw"))
}

// sacctRun reads a row. Surplus cells are put back into the first column of free text with which
// the rest can be read. With commas that would be a guess, since lists of resources have them too.
func (in *reading) sacctRun(r row, previous run) (run, error) {
	misfit := r.checkWidth()
	surplus := len(r.cells) - len(r.names)
	for i, name := range r.names {
		if surplus > 0 && r.delimiter != "," && slices.Contains(freeText, name) {
			mended := r
			mended.cells = slices.Concat(r.cells[:i], []string{strings.Join(r.cells[i:i+surplus+1], r.delimiter)}, r.cells[i+surplus+1:])
			if next, err := in.parseRun(mended, previous); err == nil {
				in.note(r.at, "row with the delimiter inside a text, such as a name; sacct --delimiter avoids that")
				return next, nil
			}
		}
	}
	if misfit == nil {
		return in.parseRun(r, previous)
	}
	return run{}, misfit
}

var stateWord = regexp.MustCompile(`^[A-Z_]*$`)

func (in *reading) parseRun(r row, previous run) (run, error) {
	id := r.get("jobid", "jobidraw")
	if !jobID.MatchString(id) {
		return run{}, fmt.Errorf("jobid: %q is not the id of a job; correct or remove the row", id)
	}
	if strings.Contains(id, ".") {
		return run{id: id}, nil
	}
	state, _, _ := strings.Cut(strings.ToUpper(r.get("state")), " ") // CANCELLED by 1001
	if state = strings.TrimSuffix(state, "+"); !stateWord.MatchString(state) {
		return run{}, fmt.Errorf("state: %q is not the state of a job; do the columns match the header?", r.get("state"))
	}
	c := cells{row: r}
	next := run{
		at: r.at, id: ownText(id), cluster: ownText(r.get("cluster")), state: ownText(state),
		user: ownText(r.get("user")), account: ownText(r.get("account")), name: ownText(r.get("jobname")),
		limit:   cmp.Or(optional(&c, rawLimit, "timelimitraw"), optional(&c, slurmDuration, "timelimit")),
		comment: ifTagged(r.get("comment")),
	}
	next.resources = firstWithGPUs(optional(&c, parseTRES, "alloctres"), optional(&c, parseGRES, "allocgres"), optional(&c, parseTRES, "reqtres"))
	next.nodes = cmp.Or(next.nodes, optional(&c, nodeCount, "allocnodes"), optional(&c, nodeCount, "nnodes"), optional(&c, nodeCount, "reqnodes"))
	if perNode := optional(&c, parseGRES, "reqgres"); next.gpus == 0 && next.slices == 0 {
		next.gpus, next.slices = min(maxGPUs, perNode.gpus*max(1, next.nodes)), perNode.slices
	}
	next.askedGPUs = gpusOnCommandLine(r.get("submitline"), next.nodes)
	in.runTimes(&c, &next, previous)
	return next, c.err
}

// runTimes sets a run's times. In the hour that a clock change repeats, each has two readings. The
// length of the run, the order of its times, and the order in which ids are given out choose between them.
func (in *reading) runTimes(c *cells, next *run, previous run) {
	submit, start, end := cell(c, in.clock.parse, "submit"), optional(c, in.clock.parse, "start"), optional(c, in.clock.parse, "end")
	suspended := optional(c, slurmDuration, "suspended")
	next.elapsed = cmp.Or(optional(c, sacctNumbers.duration, "elapsedraw"), optional(c, slurmDuration, "elapsed"))
	measured := !absent(c.get("elapsedraw")) || !absent(c.get("elapsed"))
	if measured && !end.early.IsZero() && start.repeated() && !end.repeated() {
		start = exactly(start.notBefore(end.early.Add(-next.elapsed - suspended - time.Minute)))
	}
	if measured && start.repeated() && end.repeated() && (end.late.Sub(start.early)-next.elapsed-suspended).Abs() < time.Minute {
		start = exactly(start.early)
	}
	switch {
	case !submit.repeated():
	case !start.late.IsZero() && start.late.Before(submit.late):
		submit = exactly(submit.early)
	case jobNumber(previous.id) < jobNumber(next.id) && previous.submitted.After(submit.early) && !previous.submitted.After(submit.late):
		submit = exactly(submit.late)
	}
	next.submitted = submit.early
	next.started = start.notBefore(next.submitted)
	next.ended = end.notBefore(next.started.Add(next.elapsed))
	next.guessedHour = submit.repeated() || start.repeated() && next.started.Equal(start.early)
	next.ran = !next.started.IsZero() || !c.has("start") && next.elapsed > 0
	if !measured && next.ran && next.ended.After(next.started) {
		next.elapsed = min(maxDuration, max(0, next.ended.Sub(next.started)-suspended))
	}
	if next.state == "" && next.ran && c.has("end") && next.ended.IsZero() {
		next.state = "RUNNING"
	}
}

func jobNumber(id string) int {
	return atoi(id[:len(id)-len(strings.TrimLeft(id, "0123456789"))])
}

// rawLimit reads TimelimitRaw, which is in minutes.
func rawLimit(text string) (time.Duration, error) {
	minutes, err := sacctNumbers.parse(text)
	return limitOf(minutes), err
}

// nodeCount reads 4, the least of a range such as 2-4, or 2K.
func nodeCount(text string) (int, error) {
	least, _, _ := strings.Cut(text, "-")
	digits, kilo := strings.CutSuffix(least, "K")
	value, err := strconv.ParseFloat(digits, 64)
	if kilo {
		value *= 1024
	}
	if err != nil || !(value >= 0 && value <= maxGPUs) || thousands.MatchString(least) {
		return 0, fmt.Errorf("%q is not a number of nodes; do the columns match the header?", text)
	}
	return int(value), nil
}
