package history

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/model/input"
)

// sacctColumns are the columns of sacct that are read, as columnName spells them.
var sacctColumns = []string{
	"jobid", "jobidraw", "cluster", "user", "account", "jobname", "comment", "submitline", "state", "qos", "partition",
	"submit", "start", "end", "elapsed", "elapsedraw", "suspended", "timelimit", "timelimitraw",
	"alloctres", "reqtres", "allocgres", "reqgres", "nnodes", "allocnodes", "reqnodes",
}

// sacctNumbers refuses a number such as 3.600. sacct prints no fractions, so the point may be a thousands separator
// that a spreadsheet added.
var sacctNumbers = numberParser{commaMayBeDecimal: true}

// jobIDPattern matches 12, 12_3, 12_[4-9%2], 12+1 and their steps.
var jobIDPattern = regexp.MustCompile(`^\d+(_\d+|_\[.*|\+\d+)?(\.\S+)?$`)

// readSacct reads the output of sacct --parsable or --parsable2. Each row is one run of a job, or a step, which is
// skipped.
func (in *reader) readSacct(t *table) error {
	if err := checkSacctHeader(t); err != nil {
		return fmt.Errorf("line %d: %w", max(1, t.headerLine), err)
	}
	var previous run // The first run of the latest job that was read.
	return in.eachRow(t, func(r row) error {
		if r.continuesLastCell() {
			in.note(r.at, "further line of the text in the last column, ignored")
			return nil
		}
		in.guard.jobRead()
		next, err := in.sacctRun(r, &previous)
		switch {
		case err != nil:
			return err
		case strings.Contains(next.ID, "."):
			in.skip(r.at, "step of a job")
			return nil
		case next.guessedHour:
			in.note(r.at, repeatedHour)
		}
		if next.ID != previous.ID {
			previous = next
		}
		return in.list.add(&next)
	})
}

// checkSacctHeader fails unless the columns give each job's submission, run time and resources.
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

// continuesLastCell reports whether the row is only the rest of the row above: the text after a line break in a
// last column of free text. That happens under --parsable2, where no delimiter ends a row.
func (r row) continuesLastCell() bool {
	if len(r.cells) >= len(r.names) || !slices.Contains(freeTextColumns, r.names[len(r.names)-1]) {
		return false
	}
	return len(r.cells) == 1 || !jobIDPattern.MatchString(r.get("jobid", "jobidraw"))
}

// sacctRun reads a row. A row with too many cells has the delimiter inside a text, such as the job name "a|b", and is
// first aligned with the columns. That is not done if the delimiter is a comma, since lists of resources have commas too.
func (in *reader) sacctRun(r row, previous *run) (run, error) {
	if len(r.cells) > len(r.names) && r.delimiter != "," {
		if aligned, ok := r.aligned(); ok {
			if next, err := in.parseRun(aligned, previous); err == nil {
				if !slices.Equal(aligned.cells, r.cells[:len(r.names)]) {
					in.note(r.at, "row with the delimiter inside a text, such as a name; sacct --delimiter avoids that")
				}
				return next, nil
			}
		}
	}
	if err := r.checkWidth(); err != nil {
		return run{}, err
	}
	return in.parseRun(r, previous)
}

// stateWord matches a job's state, such as NODE_FAIL.
var stateWord = regexp.MustCompile(`^[A-Z_]*$`)

// parseRun reads a row whose cells match the columns. Of a step, whose id has a dot, it returns only the id. previous
// is a run of the job above, which helps to place a time in the hour that a clock change repeats.
func (in *reader) parseRun(r row, previous *run) (run, error) {
	id := r.get("jobid", "jobidraw")
	if !jobIDPattern.MatchString(id) {
		return run{}, fmt.Errorf("jobid: %q is not the id of a job; correct or remove the row", id)
	}
	if strings.Contains(id, ".") {
		return run{Record: model.Record{ID: id}}, nil
	}
	state := stateOf(r.get("state"))
	if !stateWord.MatchString(state) {
		return run{}, fmt.Errorf("state: %q is not the state of a job; do the columns match the header?", r.get("state"))
	}
	c := cellParser{row: r}
	current := run{at: r.at, comment: commentIfTagged(r.get("comment")), Record: model.Record{
		ID:        id,
		State:     state,
		Site:      input.ToUTF8(r.get("cluster")),
		User:      input.ToUTF8(r.get("user")),
		Team:      input.ToUTF8(r.get("account")),
		Name:      input.ToUTF8(r.get("jobname")),
		QOS:       input.ToUTF8(r.get("qos")),
		Partition: input.ToUTF8(r.get("partition")),
		Limit:     cmp.Or(optionalCell(&c, parseRawLimit, "timelimitraw"), optionalCell(&c, parseSlurmDuration, "timelimit")),
	}}
	had := firstWithGPUs(
		optionalCell(&c, parseTRES, "alloctres"),
		optionalCell(&c, parseGRES, "allocgres"),
		optionalCell(&c, parseTRES, "reqtres"),
	)
	had.nodes = cmp.Or(
		had.nodes,
		optionalCell(&c, parseNodeCount, "allocnodes"),
		optionalCell(&c, parseNodeCount, "nnodes"),
		optionalCell(&c, parseNodeCount, "reqnodes"),
	)
	perNode := optionalCell(&c, parseGRES, "reqgres")
	if had.gpus == 0 && had.slices == 0 {
		had.gpus = min(maxGPUs, perNode.gpus*max(1, had.nodes))
		had.slices = perNode.slices
		had.gpuType = perNode.gpuType
	}
	current.setResources(had)
	current.askedGPUs = gpusOnCommandLine(r.get("submitline"), current.Nodes)
	in.setRunTimes(&c, &current, previous)
	return current, c.err
}

// parseRawLimit reads TimelimitRaw, which is in minutes.
func parseRawLimit(text string) (time.Duration, error) {
	minutes, err := sacctNumbers.parse(text)
	return limitOf(minutes), err
}

// parseNodeCount reads 4, the least of a range such as 2-4, or 2K.
func parseNodeCount(text string) (int, error) {
	least, _, _ := strings.Cut(text, "-")
	digits, kilo := strings.CutSuffix(least, "K")
	value, err := strconv.ParseFloat(digits, 64)
	if kilo {
		value *= 1024
	}
	if err != nil || !(value >= 0 && value <= maxGPUs) || ambiguousNumber.MatchString(least) {
		return 0, fmt.Errorf("%q is not a number of nodes; do the columns match the header?", text)
	}
	return int(value), nil
}
