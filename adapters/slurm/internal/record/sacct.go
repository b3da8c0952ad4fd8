package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"dayahead/adapters/internal/slurmjson"
)

// jsonSacctJob is a job of "sacct --json" or slurmrestd's /slurmdb.
type jsonSacctJob struct {
	slurmjson.SacctJob
	QOS, Constraints, Nodes string

	Partition words
	Priority  Number
	Restarts  Number `json:"restart_cnt"`
	// Steps are decoded later, since steps of an unknown shape must not cost the job its record.
	Steps json.RawMessage
}

// decodeField decodes a field that was left as raw JSON, if it is there. The path names the field in an error.
func decodeField(path string, raw json.RawMessage, into any) error {
	if raw == nil {
		return nil
	}
	err := json.Unmarshal(raw, into)
	if shape, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		shape.Field = path
	}
	return err
}

// record converts the job. With an error, it still returns all that could be read.
func (j *jsonSacctJob) record() (Job, error) {
	var errTRES error
	if j.TRES == nil {
		j.TRES = &slurmjson.JobTRES{}
		errTRES = errMissing("tres")
	}
	var tasks, reason string
	var eligible Number
	errShape := cmp.Or(
		decodeField("array.task", j.Array.Task, &tasks),
		decodeField("state.reason", j.State.Reason, &reason),
		decodeField("time.eligible", j.Time.Eligible, &eligible),
	)
	job := Job{
		Accounted:     true,
		Tasks:         tasks,
		Heterogeneous: j.Het.JobID.Value > 0,
		Cluster:       j.Cluster,
		Name:          j.Name,
		User:          j.User,
		Account:       j.Account,
		QOS:           j.QOS,
		Comment:       string(j.Comment),
		Partitions:    j.Partition,
		States:        j.State.Current.Upper(),
		Reason:        reason,
		Priority:      j.Priority.Value,
		Restarts:      j.Restarts.Int(),
		Limit:         j.Time.Limit,
		Submitted:     j.Time.Submission.Time(),
		Eligible:      eligible.Time(),
		Started:       j.Time.Start.Time(),
		Ended:         j.Time.End.Time(),
		Request:       Request{Total: j.TRES.Requested.String(), NodeCount: j.NodeCount.Int(), Features: j.Constraints},
		Nodes:         assignedNodes(j.Nodes),
		Allocated:     j.TRES.Allocated.String(),
	}
	job.setIDs(j.JobID, j.Array.JobID, j.Array.TaskID)
	var steps []jsonStep
	if json.Unmarshal(j.Steps, &steps) == nil {
		for i := range steps {
			job.Steps = append(job.Steps, steps[i].record(job.ID))
		}
	}
	return job, cmp.Or(errShape, job.checkRequired("state.current"), errTRES)
}

// assignedNodes returns sacct's host list, which is empty for a job that never had nodes.
func assignedNodes(nodes string) string {
	if nodes == "None assigned" {
		return ""
	}
	return nodes
}

// The --format and --delimiter with which sacct must be run for [DecodeSacct]. Such output is a tenth the size of
// JSON. A job's name or comment may hold a line break, so neither is the first or the last column.
const (
	SacctColumns = "JobID,JobIDRaw,State,Submit,Start,End,TimelimitRaw,ReqTRES,AllocTRES,NodeList," +
		"Partition,User,Account,QOS,JobName,Comment,Priority"
	SacctDelimiter = "\x1f|\x1f"
)

// DecodeSacct reads the output of "sacct --parsable2 --noheader" with [SacctColumns] and [SacctDelimiter].
func DecodeSacct(output string) ([]Job, error) {
	var jobs []Job
	width := strings.Count(SacctColumns, ",") + 1
	for strings.TrimSpace(output) != "" {
		row := strings.SplitN(output, SacctDelimiter, width)
		if len(row) < width || strings.Contains(row[0], "\n") {
			return nil, fmt.Errorf("record %d does not have the %d columns asked for", len(jobs)+1, width)
		}
		// SplitN has left all later rows in the last cell. The cell itself ends at the first line break.
		row[width-1], output, _ = strings.Cut(row[width-1], "\n")
		job, err := decodeSacctRow(row)
		if err != nil {
			return nil, fmt.Errorf("job %s: %w", row[0], err)
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// decodeSacctRow converts one row, whose cells are in the order of [SacctColumns].
func decodeSacctRow(row []string) (Job, error) {
	state, _, _ := strings.Cut(row[2], " ") // "CANCELLED by 1000"
	job := Job{
		Accounted:     true,
		ID:            row[1],
		Serial:        row[1],
		Heterogeneous: strings.Contains(row[0], "+"),
		States:        []string{state},
		Limit:         parseNumber(row[6]),
		Request:       Request{Total: row[7]},
		Allocated:     row[8],
		Nodes:         assignedNodes(row[9]),
		Partitions:    split(row[10]),
		User:          row[11],
		Account:       row[12],
		QOS:           row[13],
		Name:          row[14],
		Comment:       row[15],
	}
	job.Priority, _ = strconv.ParseInt(row[16], 10, 64) // empty if unknown
	// The id is "8_3" for a task of an array, and "8_[4-9]" for its waiting tasks.
	if array, task, ok := strings.Cut(row[0], "_"); ok {
		job.Array = array
		job.ID = row[0]
		if strings.HasPrefix(task, "[") {
			job.ID = array
			job.Tasks = strings.Trim(task, "[]")
		}
	}
	var errSubmit, errStart, errEnd error
	job.Submitted, errSubmit = parseEpoch(row[3])
	job.Started, errStart = parseEpoch(row[4])
	job.Ended, errEnd = parseEpoch(row[5])
	return job, errors.Join(errSubmit, errStart, errEnd)
}
