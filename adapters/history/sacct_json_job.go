package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/internal/slurmjson"
	"dayahead/model"
)

// accountedJob is what a history reads of one entry of "sacct --json".
type accountedJob struct {
	slurmjson.SacctJob
	// SubmitLine is the command that submitted the job, and UsedGRES a list such as "gpu:2".
	SubmitLine string `json:"submit_line"`
	UsedGRES   string `json:"used_gres"`
	// QOS and Partition are decoded by nameIn.
	QOS, Partition json.RawMessage
}

// run converts the entry to one run of a job. Int32 gives 0 for a number that is unset, infinite or negative.
func (j *accountedJob) run() (run, error) {
	tres := cmp.Or(j.TRES, &slurmjson.JobTRES{})
	if err := j.checkNumbers(tres); err != nil {
		return run{}, err
	}
	if j.JobID.Int32() == 0 || j.Time.Submission.Int32() == 0 {
		return run{}, errors.New("job_id or time.submission is missing, so this is not from accounting; use sacct --json, not squeue --json")
	}
	elapsed, err := durationOfSeconds(float64(j.Time.Elapsed.Int32()))
	if err != nil {
		return run{}, fmt.Errorf("time.elapsed: %w", err)
	}
	used, err := parseGRES(j.UsedGRES)
	if err != nil {
		return run{}, fmt.Errorf("used_gres: %w", err)
	}
	id := j.id()
	r := run{
		Record: model.Record{
			ID:        id,
			Site:      j.Cluster,
			State:     j.state(),
			User:      strings.TrimSpace(j.User),
			Team:      strings.TrimSpace(j.Account),
			Name:      strings.TrimSpace(j.Name),
			QOS:       nameIn(j.QOS),
			Partition: nameIn(j.Partition),
			Submitted: j.Time.Submission.Time(),
			Started:   j.Time.Start.Time(),
			Runtime:   elapsed,
			Limit:     limitOf(float64(j.Time.Limit.Int32())),
		},
		at:      location{job: id},
		comment: commentIfTagged(string(j.Comment)),
		ended:   j.Time.End.Time(),
		ran:     j.Time.Start.Int32() != 0,
	}
	r.setResources(firstWithGPUs(resourcesOfTRES(tres.Allocated), used, resourcesOfTRES(tres.Requested)))
	r.Nodes = cmp.Or(r.Nodes, min(maxGPUs, j.NodeCount.Int32()))
	r.askedGPUs = gpusOnCommandLine(j.SubmitLine, r.Nodes)
	return r, nil
}

// nameIn returns a JSON string. Any other value gives "", since a job can do without its QOS or partition.
func nameIn(value json.RawMessage) string {
	var name string
	_ = json.Unmarshal(value, &name)
	return name
}

// id returns the job's id as sacct prints it: "12", "12_3" for a task of an array, or "12+1" for a component of
// a heterogeneous job.
func (j *accountedJob) id() string {
	switch {
	case j.Array.JobID.Int32() != 0:
		return fmt.Sprintf("%d_%d", j.Array.JobID.Int32(), j.Array.TaskID.Int32())
	case j.Het.JobID.Int32() != 0:
		return fmt.Sprintf("%d+%d", j.Het.JobID.Int32(), j.Het.Offset.Int32())
	}
	return strconv.Itoa(j.JobID.Int32())
}

// state returns the one word that sacct's text would show: the flag REQUEUED or REVOKED, or else the base
// state.
func (j *accountedJob) state() string {
	if !j.State.Current.IsList {
		return j.State.Current.Joined()
	}
	state := ""
	for i, word := range j.State.Current.Words {
		if i == 0 || word == "REQUEUED" || word == "REVOKED" {
			state = word
		}
	}
	return state
}

// checkNumbers refuses a number that claims to be set but has no value, which would otherwise count as 0.
func (j *accountedJob) checkNumbers(tres *slurmjson.JobTRES) error {
	all := []slurmjson.Number{
		j.JobID, j.Array.JobID, j.Array.TaskID, j.Het.JobID, j.Het.Offset, j.NodeCount,
		j.Time.Submission, j.Time.Start, j.Time.End, j.Time.Elapsed, j.Time.Limit,
	}
	for _, entry := range slices.Concat(tres.Allocated, tres.Requested) {
		all = append(all, entry.Count)
	}
	for _, n := range all {
		if n.Incomplete != "" {
			return errNotAJSONNumber(n.Incomplete)
		}
	}
	return nil
}

// explainNumber rewords the decoder's error if it is about a number, and returns any other error as it is.
func explainNumber(err error) error {
	if shape, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && shape.Type == reflect.TypeFor[*slurmjson.Number]() {
		return errNotAJSONNumber(shape.Value)
	}
	return err
}

func errNotAJSONNumber(text string) error {
	return fmt.Errorf("%.60s is not a number; save the output of sacct --json as it is", text)
}

// resourcesOfTRES counts the GPUs, MIG slices and nodes of a TRES list in JSON.
func resourcesOfTRES(list slurmjson.TRES) resources {
	var all notation.Resources
	for _, t := range list {
		r := notation.Resource{Name: t.Type, Count: int64(t.Count.Int32())}
		if t.Type == "gres" {
			r.Name, r.Type, _ = strings.Cut(t.Name, ":")
		}
		all = append(all, r)
	}
	// The untyped GPU entry includes the typed ones, and Distinct removes that double count.
	return resourcesOf(all.Distinct())
}
