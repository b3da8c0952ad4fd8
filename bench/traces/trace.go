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

// trace is a gzipped CSV under traces/, and what its rows mean.
type trace struct {
	path   string
	record func(*row) model.Record
}

// chronus counts in minutes. It has no limits, so each job gets twice its run time, rounded up to the hour.
var chronus = trace{"chronus-philly/trace_job_Philly_MIX1.csv.gz", func(r *row) model.Record {
	job := model.Record{
		ID: r.text("job_id"), Submitted: epoch.Add(r.duration("submit_time", time.Minute)), GPUs: int(r.number("num_gpu")),
		Runtime: r.duration("duration", time.Minute), Team: r.text("user"), Checkpoint: true,
	}
	job.Limit = (2*job.Runtime + time.Hour - 1).Truncate(time.Hour)
	if r.text("job_type") == "strict" {
		job.Deadline = job.Submitted.Add(r.duration("expect_time_list", time.Minute))
	}
	return job
}}

// philly leaves out the waits, which may be simulated. Its ids are in a column without a name.
var philly = trace{"microsoft-philly/philly_df_schedule.csv.gz", func(r *row) model.Record {
	return model.Record{
		ID: r.text(""), Submitted: epoch.Add(r.duration("submit_time", time.Second)),
		GPUs: int(r.number("gpu_num")), Runtime: r.duration("run_time", time.Second),
	}
}}

// theta lists nodes, of 8 GPUs each. Users and projects are hashes written as floats.
var theta = trace{"argonne-thetagpu/data_thetagpu.csv.gz", func(r *row) model.Record {
	nodes, submitted := int(r.number("node_num")), epoch.Add(r.duration("submit_time", time.Second))
	return model.Record{
		ID: r.text("job"), Submitted: submitted, GPUs: 8 * nodes, Nodes: nodes,
		Runtime: r.duration("run_time", time.Second), Limit: r.duration("wall_time", time.Second),
		User: strings.TrimSuffix(r.text("user"), ".0"), Team: strings.TrimSuffix(r.text("project"), ".0"),
		Started: submitted.Add(r.duration("wait_time", time.Second)),
	}
}}

var epoch = time.Unix(0, 0).UTC()

// read returns every row of the trace, sorted by submission.
func (t trace) read(data string) ([]model.Record, error) {
	path := filepath.Join(data, "traces", t.path)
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
		if records = append(records, t.record(&r)); r.err != nil {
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

// row reads cells by their column's name, and keeps the first fault.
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

// duration is rounded to whole seconds.
func (r *row) duration(column string, unit time.Duration) time.Duration {
	return time.Duration(math.Round(r.number(column)*unit.Seconds())) * time.Second
}
