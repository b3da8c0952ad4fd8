package record

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// rowColumns end with the only one that holds free text.
var rowColumns = []string{
	"JobArrayID", "JobID", "State", "Reason", "UserName", "Account", "QOS", "Partition", "Reservation", "PriorityLong", "Nice",
	"SubmitTime", "EligibleTime", "AccrueTime", "Deadline", "TimeLimit", "Requeue", "BatchFlag", "RestartCnt", "HetJobID",
	"SiblingsViable", "Origin", "NumNodes", "Feature", "ReqNodes", "ExcNodes",
	"tres-per-job", "tres-per-node", "tres-per-socket", "tres-per-task", "Comment",
}

const rowDelimiter = "\x1f"

// RowFormat is the --Format with which squeue must be run for [DecodeRow]. Unlike its JSON, it costs
// one job and not the queue.
var RowFormat = strings.Join(rowColumns, ":"+rowDelimiter+",") + ":"

// DecodeRow reads what squeue prints of one job. It returns nil if the job is not there.
func DecodeRow(output, id string) (*Job, error) {
	_, rest, found := strings.Cut("\n"+output, "\n"+id+rowDelimiter)
	if !found {
		return nil, nil //nolint:nilnil // No job is no fault.
	}
	values := strings.SplitN(id+rowDelimiter+strings.TrimSuffix(rest, "\n"), rowDelimiter, len(rowColumns))
	if len(values) < len(rowColumns) {
		return nil, fmt.Errorf("job %s does not have the %d columns asked for", id, len(rowColumns))
	}
	row := map[string]string{}
	for i, value := range values {
		if value != "(null)" && value != "N/A" && value != "NA" {
			row[rowColumns[i]] = value
		}
	}
	var faults []error
	at := func(column string) time.Time {
		t, err := epoch(row[column])
		faults = append(faults, err)
		return t
	}
	number := func(column string) int64 {
		n, err := strconv.ParseInt(row[column], 10, 64)
		faults = append(faults, err)
		return n
	}
	fewest, _, _ := strings.Cut(row["NumNodes"], "-")
	job := &Job{
		ID: id, Serial: row["JobID"], Het: row["HetJobID"] != "", States: []string{row["State"]}, Reason: row["Reason"],
		User: row["UserName"], Account: row["Account"], QOS: row["QOS"], Comment: row["Comment"],
		Partitions: split(row["Partition"]), Siblings: split(row["SiblingsViable"]), Origin: row["Origin"], Reservation: row["Reservation"],
		Priority: number("PriorityLong"), Nice: number("Nice"), Held: row["PriorityLong"] == "0",
		Requeueable: number("Requeue") > 0 && number("BatchFlag") > 0, Restarts: int(number("RestartCnt")), Limit: rowLimit(row["TimeLimit"]),
		Submitted: at("SubmitTime"), Eligible: at("EligibleTime"), Accrued: at("AccrueTime"), Deadline: at("Deadline"),
		Request: Request{
			PerJob: row["tres-per-job"], PerNode: row["tres-per-node"], PerSocket: row["tres-per-socket"], PerTask: row["tres-per-task"],
			NodeCount: textNumber(fewest).Int(), Features: row["Feature"], Required: row["ReqNodes"], Excluded: row["ExcNodes"],
		},
	}
	if array, _, isTask := strings.Cut(id, "_"); isTask {
		job.Array = array
	}
	return job, errors.Join(faults...)
}

// rowLimit reads a time limit of squeue, which leaves out the hours of "5:00".
func rowLimit(text string) Number {
	if strings.Count(text, ":") == 1 {
		text = "0:" + text
	}
	return textMinutes(text)
}
