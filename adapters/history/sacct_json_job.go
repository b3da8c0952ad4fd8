package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/internal/notation"
)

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
