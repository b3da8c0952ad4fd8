package history

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/internal/mig"
	"dayahead/model"
	"dayahead/model/input"
)

// csvHeader is the header that Write gives. The first four columns are required.
var csvHeader = []string{
	"id", "submitted", "gpus", "runtime",
	"limit", "team", "user", "name", "class", "deadline", "checkpoint", "nodes", "site", "started",
	"qos", "partition", "gpu_type", "state", "preempted",
}

// csvColumns are the same columns, as columnName spells them.
var csvColumns = columnNames(csvHeader)

var requiredCSVColumns = csvColumns[:4]

// readCSV reads Dayahead's own CSV, which has one job in each row.
func (in *reader) readCSV(t *table) error {
	if err := checkCSVHeader(t); err != nil {
		return fmt.Errorf("line %d: %w", max(1, t.headerLine), err)
	}
	for _, name := range t.names {
		if name != "" && !slices.Contains(csvColumns, name) && len(in.notes) < maxColumnNotes {
			in.note(location{line: max(1, t.headerLine)}, fmt.Sprintf("unknown column %q, ignored", name))
		}
	}
	return in.eachRow(t, func(r row) error {
		if strings.HasPrefix(r.cells[0], "#") && len(r.cells) < len(r.names) {
			in.skip(r.at, "comment")
			return nil
		}
		// Only a row with too many cells can be an error. Too few are allowed, since some programs leave out empty
		// cells at the end of a row.
		if len(r.cells) > len(r.names) {
			if err := r.checkWidth(); err != nil {
				return err
			}
		}
		in.guard.jobRead()
		record, err := in.csvRecord(r)
		if err != nil {
			return err
		}
		if len(r.cells) < len(r.names) && r.checkWidth() != nil {
			in.note(r.at, "row with fewer cells than columns; the rest were taken as empty")
		}
		if mig.IsSlice(record.GPUType) {
			in.skip(r.at, jobOnSlices)
			return nil
		}
		return in.keep(r.at, record)
	})
}

// checkCSVHeader fails if a known column stands twice, or a required one is missing.
func checkCSVHeader(t *table) error {
	for i, name := range t.names {
		if t.index[name] != i && slices.Contains(csvColumns, name) {
			return fmt.Errorf("the column %s stands twice; remove or rename one", name)
		}
	}
	missing := slices.DeleteFunc(slices.Clone(requiredCSVColumns), func(name string) bool { return t.has(name) })
	if len(missing) > 0 {
		return fmt.Errorf("the header lacks %s; a history needs id, submitted, gpus and runtime; %s",
			strings.Join(missing, ", "), nameTheColumns)
	}
	return nil
}

// csvRecord reads the job in one row.
func (in *reader) csvRecord(r row) (model.Record, error) {
	for _, name := range requiredCSVColumns {
		if r.get(name) == "" {
			return model.Record{}, fmt.Errorf("%s is empty; fill it in or remove the row", name)
		}
	}
	numbers := numberParser{commaMayBeDecimal: r.delimiter == ";" || r.delimiter == "\t"}
	c := cellParser{row: r}
	// A time in the hour that a clock change repeats has an early and a late reading. The submission takes the early
	// one. The start and the deadline take the first that is not before the submission.
	submitted := requiredCell(&c, in.times.parse, "submitted")
	record := model.Record{
		ID:         input.ToUTF8(r.get("id")),
		Submitted:  submitted.early,
		GPUs:       requiredCell(&c, numbers.count, "gpus"),
		Runtime:    requiredCell(&c, numbers.duration, "runtime"),
		Team:       input.ToUTF8(r.get("team")),
		User:       input.ToUTF8(r.get("user")),
		Name:       input.ToUTF8(r.get("name")),
		Class:      input.ToUTF8(r.get("class")),
		Site:       input.ToUTF8(r.get("site")),
		QOS:        optionalText(r.get("qos")),
		Partition:  optionalText(r.get("partition")),
		GPUType:    optionalText(r.get("gputype")),
		State:      stateOf(optionalText(r.get("state"))),
		Limit:      optionalCell(&c, numbers.duration, "limit"),
		Nodes:      optionalCell(&c, numbers.count, "nodes"),
		Checkpoint: optionalCell(&c, parseYesNo, "checkpoint"),
		Preempted:  optionalCell(&c, parseYesNo, "preempted"),
		Started:    optionalCell(&c, in.times.parse, "started").notBefore(submitted.early),
		Deadline: optionalCell(&c, func(text string) (time.Time, error) {
			return in.parseDeadline(text, submitted.early)
		}, "deadline"),
	}
	if c.err != nil {
		return record, c.err
	}
	if record.GPUs > 0 && record.Nodes > record.GPUs {
		return record, fmt.Errorf("%d nodes cannot share %d GPUs; gpus counts those of the whole job",
			record.Nodes, record.GPUs)
	}
	if submitted.repeated() {
		in.note(r.at, repeatedHour)
	}
	return record, nil
}

// repeatedHour is the note on a time that has two readings, when nothing tells which is meant.
const repeatedHour = "time in the hour that a clock change repeats, taken as the first that fits"

// parseDeadline reads a time, or a duration with a unit, such as 6h, which counts from the submission.
func (in *reader) parseDeadline(text string, submitted time.Time) (time.Time, error) {
	// A bare 0 would pass as a duration, but has no unit, and so is read as a time.
	if d, err := parseUnitDuration(text); err == nil && text != "0" {
		return submitted.Add(d), nil
	}
	m, err := in.times.parse(text)
	// A bare number such as 3600 is read as a time in 1970. Beside a submission with a real date, it was meant as a
	// duration.
	if err == nil && m.early.Year() < minPlausibleYear && submitted.Year() >= minRealSubmissionYear {
		err = fmt.Errorf("%q is decades before the submission; write a time, or a duration with its unit such as 6h", text)
	}
	return m.notBefore(submitted), err
}

func parseYesNo(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "on", "1", "1.0":
		return true, nil
	case "false", "f", "no", "n", "off", "0", "0.0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}
