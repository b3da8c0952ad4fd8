package history

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/model"
)

// csvColumns are in the order that Write gives them. The first four are required.
var csvColumns = []string{
	"id", "submitted", "gpus", "runtime",
	"limit", "team", "user", "name", "class", "deadline", "checkpoint", "nodes", "site", "started",
}

func (in *reading) readCSV(t *table) error {
	if err := checkCSVHeader(t); err != nil {
		return fmt.Errorf("line %d: %w", max(1, t.headerLine), err)
	}
	for _, name := range t.names {
		if name != "" && !slices.Contains(csvColumns, name) && len(in.notes) < 20 {
			in.note(place{line: max(1, t.headerLine)}, fmt.Sprintf("unknown column %q, ignored", name))
		}
	}
	return in.eachRow(t, func(r row) error {
		if strings.HasPrefix(r.cells[0], "#") && len(r.cells) < len(r.names) {
			in.skip(r.at, "comment")
			return nil
		}
		// Some programs leave out empty cells at the end of a row.
		if len(r.cells) > len(r.names) {
			if err := r.checkWidth(); err != nil {
				return err
			}
		}
		record, err := in.csvRecord(r)
		if err != nil {
			return err
		}
		if len(r.cells) < len(r.names) && r.checkWidth() != nil {
			in.note(r.at, "row with fewer cells than columns; the rest were taken as empty")
		}
		return in.keep(r.at, record)
	})
}

func checkCSVHeader(t *table) error {
	for i, name := range t.names {
		if t.index[name] != i && slices.Contains(csvColumns, name) {
			return fmt.Errorf("the column %s stands twice; remove or rename one", name)
		}
	}
	missing := slices.DeleteFunc(slices.Clone(csvColumns[:4]), func(name string) bool { return t.has(name) })
	if len(missing) > 0 {
		return fmt.Errorf("the header lacks %s; a history needs id, submitted, gpus and runtime", strings.Join(missing, ", "))
	}
	return nil
}

func (in *reading) csvRecord(r row) (model.Record, error) {
	for _, name := range csvColumns[:4] {
		if r.get(name) == "" {
			return model.Record{}, fmt.Errorf("%s is empty; fill it in or remove the row", name)
		}
	}
	n, c := numbers{commaMayBeDecimal: r.delimiter == ";" || r.delimiter == "\t"}, cells{row: r}
	submitted := cell(&c, in.clock.parse, "submitted")
	record := model.Record{
		ID: ownText(r.get("id")), Submitted: submitted.early,
		GPUs: cell(&c, n.count, "gpus"), Runtime: cell(&c, n.duration, "runtime"),
		Team: ownText(r.get("team")), User: ownText(r.get("user")), Name: ownText(r.get("name")),
		Class: ownText(r.get("class")), Site: ownText(r.get("site")),
		Limit: optional(&c, n.duration, "limit"), Nodes: optional(&c, n.count, "nodes"),
		Checkpoint: optional(&c, parseYesNo, "checkpoint"),
		Started:    optional(&c, in.clock.parse, "started").notBefore(submitted.early),
		Deadline: optional(&c, func(text string) (time.Time, error) {
			return in.deadline(text, submitted.early)
		}, "deadline"),
	}
	if c.err != nil {
		return record, c.err
	}
	if record.GPUs > 0 && record.Nodes > record.GPUs {
		return record, fmt.Errorf("%d nodes cannot share %d GPUs; gpus counts those of the whole job", record.Nodes, record.GPUs)
	}
	if submitted.repeated() {
		in.note(r.at, repeatedHour)
	}
	return record, nil
}

const repeatedHour = "time in the hour that a clock change repeats, taken as the first that fits"

// deadline reads a time, or a duration with a unit, which counts from the submission.
func (in *reading) deadline(text string, submitted time.Time) (time.Time, error) {
	if d, err := unitDuration(text); err == nil && text != "0" {
		return submitted.Add(d), nil
	}
	m, err := in.clock.parse(text)
	if err == nil && m.early.Year() < 1980 && submitted.Year() >= 2000 {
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
