package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"dayahead/model/input"
)

// looksLikeJSON reports whether the first line that is not blank opens an object, or a list of objects.
func looksLikeJSON(head []string) bool {
	for _, line := range head {
		line = strings.TrimSpace(line)
		if line != "" {
			rest := strings.TrimSpace(line[1:])
			return line[0] == '{' || line[0] == '[' && (rest == "" || rest[0] == '{' || rest[0] == ']')
		}
	}
	return false
}

// readJSON reads sacct --json or replies of /slurmdb/*/jobs, one job at a time. It also takes several
// replies in a row, and a bare list of jobs.
func (in *reader) readJSON() error {
	// The guard limits the bytes of one row. In JSON, each job counts as a row.
	in.guard.limit = maxJSONJobBytes
	in.guard.ignoreLines = true
	d := &jsonReader{Decoder: json.NewDecoder(in.text), in: in}
	for {
		open, err := d.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil: // It is reported below.
		case open == json.Delim('{'):
			err = d.readReply()
		case open == json.Delim('['):
			err = d.readJobs()
		default:
			err = errors.New("there is text after the reply; remove it")
		}
		_, isSyntaxError := errors.AsType[*json.SyntaxError](err)
		if isSyntaxError || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("the JSON is damaged or cut short after %d jobs, near byte %d (%w); export it again",
				len(in.list.order), d.InputOffset(), err)
		}
		if err != nil {
			return err
		}
	}
}

// jsonReader walks through JSON token by token, so that only one job is in memory at a time.
type jsonReader struct {
	*json.Decoder
	in *reader
	// entry is the text of the latest job.
	entry json.RawMessage
}

// readReply reads one reply of sacct or slurmrestd, from after its opening brace.
func (d *jsonReader) readReply() error {
	hasJobs := false
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return err
		}
		switch key {
		case "jobs":
			hasJobs = true
			var open json.Token
			open, err = d.Token()
			if open == json.Delim('[') {
				err = d.readJobs()
			} else if err == nil && open != nil {
				err = errors.New(`"jobs" is not a list; save the output of sacct --json as it is`)
			}
		case "errors":
			err = d.readErrors()
		default:
			err = d.Decode(new(json.RawMessage)) // Skip the value.
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.Token(); err != nil || hasJobs { // The token is the closing brace.
		return err
	}
	return errors.New(`the JSON has no "jobs"; save the output of sacct --json`)
}

// readErrors reads a reply's list of errors. It fails for any error, whatever its number, since jobs may then be
// missing.
func (d *jsonReader) readErrors() error {
	var reported [1]json.RawMessage // Any further errors are skipped.
	if err := d.Decode(&reported); err != nil || reported[0] == nil {
		return err
	}
	return fmt.Errorf("the reply reports an error, so it may lack jobs; export it again: %.300s",
		bytes.Join(bytes.Fields(reported[0]), []byte(" ")))
}

// readJobs reads a list of jobs, from after its opening bracket.
func (d *jsonReader) readJobs() error {
	for d.More() {
		r, err := d.readJob()
		if err != nil {
			return fmt.Errorf("entry %d of the jobs: %w", len(d.in.list.order)+1, err)
		}
		if err := d.in.list.add(&r); err != nil {
			return err
		}
	}
	_, err := d.Token() // The closing bracket.
	return err
}

// readJob reads the next entry of a list of jobs.
func (d *jsonReader) readJob() (run, error) {
	if err := d.Decode(&d.entry); err != nil {
		return run{}, err
	}
	d.in.guard.jobRead()
	// A text has more bytes than entries, so a short one needs no check.
	if len(d.entry) > maxJSONEntries {
		if err := (input.JSONLimits{Entries: maxJSONEntries}).Check(d.entry); err != nil {
			return run{}, err
		}
	}
	var job accountedJob
	if err := json.Unmarshal(d.entry, &job); err != nil {
		return run{}, explainNumber(err)
	}
	return job.run()
}
