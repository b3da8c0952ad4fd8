package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

func looksLikeJSON(head []string) bool {
	for _, line := range head {
		if line = strings.TrimSpace(line); line != "" {
			rest := strings.TrimSpace(line[1:])
			return line[0] == '{' || line[0] == '[' && (rest == "" || rest[0] == '{' || rest[0] == ']')
		}
	}
	return false
}

// readJSON reads sacct --json or replies of /slurmdb/*/jobs, one job at a time. It also takes several
// replies in a row, and a bare list of jobs.
func (in *reading) readJSON() error {
	in.guard.limit = maxJSONJobBytes
	d := &jsonReader{Decoder: json.NewDecoder(in.text), in: in}
	for {
		open, err := d.Token()
		switch {
		case errors.Is(err, io.EOF):
			return in.keepRuns(d.runs)
		case err != nil:
		case open == json.Delim('{'):
			err = d.reply()
		case open == json.Delim('['):
			err = d.jobs()
		default:
			err = errors.New("there is text after the reply; remove it")
		}
		if _, syntax := errors.AsType[*json.SyntaxError](err); syntax || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("the JSON is damaged or cut short after %d jobs, near byte %d (%w); export it again", len(d.runs), d.InputOffset(), err)
		}
		if err != nil {
			return err
		}
	}
}

type jsonReader struct {
	*json.Decoder
	in   *reading
	runs []run
}

// reply reads an object, from after its opening brace.
func (d *jsonReader) reply() error {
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
			if open, err = d.Token(); open == json.Delim('[') {
				err = d.jobs()
			} else if err == nil && open != nil {
				err = errors.New(`"jobs" is not a list; save the output of sacct --json as it is`)
			}
		case "errors":
			err = d.reportedError()
		default:
			err = d.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.Token(); err != nil || hasJobs {
		return err
	}
	return errors.New(`the JSON has no "jobs"; save the output of sacct --json`)
}

// reportedError fails for any error in the reply, whatever its number, since jobs may then be missing.
func (d *jsonReader) reportedError() error {
	var reported []json.RawMessage
	if err := d.Decode(&reported); err != nil || len(reported) == 0 {
		return err
	}
	return fmt.Errorf("the reply reports an error, so it may lack jobs; export it again: %.300s", bytes.Join(bytes.Fields(reported[0]), []byte(" ")))
}

// jobs reads a list, from after its opening bracket.
func (d *jsonReader) jobs() error {
	for d.More() {
		var job accountedJob
		if err := d.Decode(&job); err != nil {
			return fmt.Errorf("entry %d of the jobs: %w", len(d.runs)+1, explainNumber(err))
		}
		d.in.guard.rowEnded()
		r, err := job.run()
		if err != nil {
			return fmt.Errorf("entry %d of the jobs: %w", len(d.runs)+1, err)
		}
		if len(d.runs) == maxJobs {
			return errTooManyJobs()
		}
		d.runs = append(d.runs, r)
	}
	_, err := d.Token()
	return err
}
