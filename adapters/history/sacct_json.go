package history

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/internal/notation"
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
			return fmt.Errorf("entry %d of the jobs: %w", len(d.runs)+1, err)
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

// accountedJob is what is read of a job, in every version from 21.08 to 25.11.
type accountedJob struct {
	JobID                        jsonNumber `json:"job_id"`
	Cluster, Account, User, Name string
	SubmitLine                   string     `json:"submit_line"`
	UsedGRES                     string     `json:"used_gres"`
	AllocationNodes              jsonNumber `json:"allocation_nodes"`
	Comment                      jsonComment
	State                        struct{ Current jsonState }
	Time                         struct{ Submission, Start, End, Elapsed, Limit jsonNumber }
	TRES                         struct{ Allocated, Requested jsonTRES }
	Array                        struct {
		JobID  jsonNumber `json:"job_id"`
		TaskID jsonNumber `json:"task_id"`
	}
	Het struct {
		JobID  jsonNumber `json:"job_id"`
		Offset jsonNumber `json:"job_offset"`
	}
}

func (j *accountedJob) run() (run, error) {
	if j.JobID == 0 || j.Time.Submission == 0 {
		return run{}, errors.New("job_id or time.submission is missing, so this is not from accounting; use sacct --json, not squeue --json")
	}
	id := j.JobID.String()
	if j.Array.JobID != 0 {
		id = j.Array.JobID.String() + "_" + j.Array.TaskID.String()
	} else if j.Het.JobID != 0 {
		id = j.Het.JobID.String() + "+" + j.Het.Offset.String()
	}
	elapsed, err := seconds(float64(j.Time.Elapsed))
	if err != nil {
		return run{}, fmt.Errorf("time.elapsed: %w", err)
	}
	used, err := parseGRES(j.UsedGRES)
	if err != nil {
		return run{}, fmt.Errorf("used_gres: %w", err)
	}
	r := run{
		at: place{job: id}, id: id, cluster: j.Cluster, state: string(j.State.Current),
		user: strings.TrimSpace(j.User), account: strings.TrimSpace(j.Account), name: strings.TrimSpace(j.Name),
		comment:   ifTagged(string(j.Comment)),
		resources: firstWithGPUs(j.TRES.Allocated.resources(), used, j.TRES.Requested.resources()),
		submitted: j.Time.Submission.time(), started: j.Time.Start.time(), ended: j.Time.End.time(),
		elapsed: elapsed, limit: limitOf(float64(j.Time.Limit)), ran: j.Time.Start != 0,
	}
	r.nodes = cmp.Or(r.nodes, int(min(maxGPUs, j.AllocationNodes)))
	r.askedGPUs = gpusOnCommandLine(j.SubmitLine, r.nodes)
	return r, nil
}

// jsonNumber is plain up to 22.05 and {set, infinite, number} later. What is unset, infinite or negative is 0.
type jsonNumber int64

// slurmNoValue is the least of the 32-bit marks that stand for "not set" and "infinite".
const slurmNoValue = 0xfffffffe

func (n *jsonNumber) UnmarshalJSON(text []byte) error {
	wrapped := struct {
		Set, Infinite bool
		Number        *float64
	}{Set: true}
	var into any = &wrapped.Number
	if text[0] == '{' {
		into = &wrapped
	}
	if json.Unmarshal(text, into) != nil || text[0] == '{' && wrapped.Set && !wrapped.Infinite && wrapped.Number == nil {
		return fmt.Errorf("%.60s is not a number; save the output of sacct --json as it is", text)
	}
	if wrapped.Set && !wrapped.Infinite && wrapped.Number != nil && *wrapped.Number > 0 && *wrapped.Number < slurmNoValue {
		*n = jsonNumber(*wrapped.Number)
	}
	return nil
}

func (n jsonNumber) String() string { return strconv.FormatInt(int64(n), 10) }

func (n jsonNumber) time() time.Time {
	if n == 0 {
		return time.Time{}
	}
	return time.Unix(int64(n), 0).UTC()
}

// jsonState is a word up to 23.02, and later a list of a state and its flags.
type jsonState string

func (s *jsonState) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		return json.Unmarshal(text, (*string)(s))
	}
	var words []string
	err := json.Unmarshal(text, &words)
	for i, word := range words {
		if i == 0 || word == "REQUEUED" || word == "REVOKED" {
			*s = jsonState(word)
		}
	}
	return err
}

// jsonComment is the owner's comment. The queue's JSON has a string here, which must get as far as the message for that.
type jsonComment string

func (c *jsonComment) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return json.Unmarshal(text, (*string)(c))
	}
	return json.Unmarshal(text, &struct{ Job *string }{(*string)(c)})
}

type jsonTRES []struct {
	Type, Name string
	Count      jsonNumber
}

func (list jsonTRES) resources() resources {
	var all notation.Resources
	for _, t := range list {
		r := notation.Resource{Name: t.Type, Count: int64(t.Count)}
		if t.Type == "gres" {
			r.Name, r.Type, _ = strings.Cut(t.Name, ":")
		}
		all = append(all, r)
	}
	return resourcesOf(all.Distinct())
}
