package main

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/model"
)

// trace is a public job trace: a gzipped CSV at path under the data folder's traces/, and a function that turns one of
// its rows into a job.
type trace struct {
	path   string
	record func(*row) model.Record
}

// chronus is a trace with deadlines, whose times are minutes. It has no time limits, so each job gets twice its run
// time, rounded up to the hour.
var chronus = trace{"chronus-philly/trace_job_Philly_MIX1.csv.gz", func(r *row) model.Record {
	job := model.Record{
		ID: r.text("job_id"), Submitted: epoch.Add(r.duration("submit_time", time.Minute)), GPUs: int(r.number("num_gpu")),
		Runtime: r.duration("duration", time.Minute), Team: r.text("user"), Checkpoint: true,
	}
	job.Limit = (2*job.Runtime + time.Hour - 1).Truncate(time.Hour)
	if r.text("job_type") == "strict" { // Only these jobs get a deadline, which counts from their submission.
		job.Deadline = job.Submitted.Add(r.duration("expect_time_list", time.Minute))
	}
	return job
}}

// philly is Microsoft's Philly trace. Its waits are not used, since they may be simulated. Its ids are in a column
// without a name.
var philly = trace{"microsoft-philly/philly_df_schedule.csv.gz", func(r *row) model.Record {
	return model.Record{
		ID: r.text(""), Submitted: epoch.Add(r.duration("submit_time", time.Second)),
		GPUs: int(r.number("gpu_num")), Runtime: r.duration("run_time", time.Second),
	}
}}

// theta is Argonne's ThetaGPU trace. It gives a job's size in nodes, of 8 GPUs each. Users and projects are hashes
// written as floats.
var theta = trace{"argonne-thetagpu/data_thetagpu.csv.gz", func(r *row) model.Record {
	nodes := int(r.number("node_num"))
	submitted := epoch.Add(r.duration("submit_time", time.Second))
	return model.Record{
		ID: r.text("job"), Submitted: submitted, GPUs: 8 * nodes, Nodes: nodes,
		Runtime: r.duration("run_time", time.Second), Limit: r.duration("wall_time", time.Second),
		User: strings.TrimSuffix(r.text("user"), ".0"), Team: strings.TrimSuffix(r.text("project"), ".0"),
		Started: submitted.Add(r.duration("wait_time", time.Second)),
	}
}}

// epoch is the time from which the traces' submission times count.
var epoch = time.Unix(0, 0).UTC()

// read returns every row of the trace, sorted by submission.
func (t trace) read(dataDir string) ([]model.Record, error) {
	path := filepath.Join(dataDir, "traces", t.path)
	rows, err := readRows(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(rows) < 2 {
		return nil, fmt.Errorf("%s has no jobs", path)
	}
	var records []model.Record
	for i, cells := range rows[1:] {
		r := row{header: rows[0], cells: cells}
		records = append(records, t.record(&r))
		if r.err != nil {
			return nil, fmt.Errorf("%s: line %d: %w", path, i+2, r.err)
		}
	}
	slices.SortStableFunc(records, func(a, b model.Record) int { return a.Submitted.Compare(b.Submitted) })
	return records, nil
}

func readRows(path string) ([][]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return csv.NewReader(text).ReadAll()
}

// row reads a CSV row's cells by the name of their column. After a failed read, err is set and the values mean
// nothing.
type row struct {
	header, cells []string
	err           error
}

func (r *row) text(column string) string {
	i := slices.Index(r.header, column)
	if i < 0 {
		r.err = fmt.Errorf("there is no column %q", column)
		return ""
	}
	return r.cells[i]
}

func (r *row) number(column string) float64 {
	value, err := strconv.ParseFloat(r.text(column), 64)
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%s: %w", column, err)
	}
	return value
}

// duration reads a cell that counts in the given unit, and rounds it to whole seconds.
func (r *row) duration(column string, unit time.Duration) time.Duration {
	return time.Duration(math.Round(r.number(column)*unit.Seconds())) * time.Second
}
