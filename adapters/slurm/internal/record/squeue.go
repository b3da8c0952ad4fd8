package record

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// queueRowColumns are the columns of squeue that are read of one job. Only the last holds free text.
var queueRowColumns = []string{
	"JobArrayID", "JobID", "State", "Reason", "UserName", "Account", "QOS", "Partition", "Reservation", "PriorityLong", "Nice",
	"SubmitTime", "EligibleTime", "AccrueTime", "Deadline", "TimeLimit", "Requeue", "BatchFlag", "RestartCnt", "HetJobID",
	"SiblingsViable", "Origin", "NumNodes", "Feature", "ReqNodes", "ExcNodes",
	"tres-per-job", "tres-per-node", "tres-per-socket", "tres-per-task", "Comment",
}

// queueRowDelimiter is a control character, which no column but the last can hold.
const queueRowDelimiter = "\x1f"

// QueueRowFormat is the --Format with which squeue must be run for [DecodeQueueRow]. Asking for columns fetches
// only one job, whereas squeue's JSON fetches the whole queue.
var QueueRowFormat = strings.Join(queueRowColumns, ":"+queueRowDelimiter+",") + ":"

// DecodeQueueRow reads squeue's row for the job with an id. It returns nil if the output has no such row.
func DecodeQueueRow(output, id string) (*Job, error) {
	// The comment in the last column may hold line breaks, so the row is found by its id and not by lines.
	_, rest, found := strings.Cut("\n"+output, "\n"+id+queueRowDelimiter)
	if !found {
		return nil, nil //nolint:nilnil // No job is no fault.
	}
	values := strings.SplitN(id+queueRowDelimiter+strings.TrimSuffix(rest, "\n"), queueRowDelimiter, len(queueRowColumns))
	if len(values) < len(queueRowColumns) {
		return nil, fmt.Errorf("job %s does not have the %d columns asked for", id, len(queueRowColumns))
	}
	row := map[string]string{}
	for i, value := range values {
		if value != "(null)" && value != "N/A" && value != "NA" {
			row[queueRowColumns[i]] = value
		}
	}
	var faults []error
	timeIn := func(column string) time.Time {
		t, err := parseEpoch(row[column])
		faults = append(faults, err)
		return t
	}
	numberIn := func(column string) int64 {
		n, err := strconv.ParseInt(row[column], 10, 64)
		faults = append(faults, err)
		return n
	}
	minNodes, _, _ := strings.Cut(row["NumNodes"], "-")
	job := &Job{
		ID:            id,
		Serial:        row["JobID"],
		Heterogeneous: row["HetJobID"] != "",
		States:        []string{row["State"]},
		Reason:        row["Reason"],
		User:          row["UserName"],
		Account:       row["Account"],
		QOS:           row["QOS"],
		Comment:       row["Comment"],
		Partitions:    split(row["Partition"]),
		Siblings:      split(row["SiblingsViable"]),
		Origin:        row["Origin"],
		Reservation:   row["Reservation"],
		Priority:      numberIn("PriorityLong"),
		Nice:          numberIn("Nice"),
		Held:          row["PriorityLong"] == "0",
		Requeueable:   numberIn("Requeue") > 0 && numberIn("BatchFlag") > 0,
		Restarts:      int(numberIn("RestartCnt")),
		Limit:         queueTimeLimit(row["TimeLimit"]),
		Submitted:     timeIn("SubmitTime"),
		Eligible:      timeIn("EligibleTime"),
		Accrued:       timeIn("AccrueTime"),
		Deadline:      timeIn("Deadline"),
		Request: Request{
			PerJob:    row["tres-per-job"],
			PerNode:   row["tres-per-node"],
			PerSocket: row["tres-per-socket"],
			PerTask:   row["tres-per-task"],
			NodeCount: parseNumber(minNodes).Int(),
			Features:  row["Feature"],
			Required:  row["ReqNodes"],
			Excluded:  row["ExcNodes"],
		},
	}
	if array, _, isTask := strings.Cut(id, "_"); isTask {
		job.Array = array
	}
	return job, errors.Join(faults...)
}

// ParseQueueSeconds reads a length as squeue writes it, and returns seconds.
func ParseQueueSeconds(text string) Number { return ParseSeconds(withHours(text)) }

// queueTimeLimit reads a time limit of squeue, in minutes.
func queueTimeLimit(text string) Number { return parseMinutes(withHours(text)) }

// withHours adds the zero hours that squeue leaves out of a length: "5:00" is 5 minutes.
func withHours(text string) string {
	if strings.Count(text, ":") == 1 {
		return "0:" + text
	}
	return text
}
