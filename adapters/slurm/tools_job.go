package slurm

import (
	"context"
	"strconv"
	"strings"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/adapters/slurm/internal/record"
)

// job returns one job, or nil if Slurm does not know it.
func (t *tools) job(ctx context.Context, id string) (*record.Job, error) {
	output, err := t.run(ctx, t.thisClusterOnly("squeue", "--jobs="+id, "--all", "--states=all", "--array",
		"--noheader", "--Format="+record.QueueRowFormat)...)
	if err != nil && !strings.Contains(err.Error(), "Invalid job id specified") {
		return nil, err
	}
	return record.DecodeQueueRow(string(output), id)
}

// siteFactors returns the site factors that sprio shows, by the jobs' serial numbers. A serial number is slurmctld's
// own number for a job, which for a task of an array differs from its id, such as 12_3. With no serials it asks for
// all jobs.
func (t *tools) siteFactors(ctx context.Context, serials ...string) (map[string]string, error) {
	factors := map[string]string{}
	if t.settings["PriorityType"] != "priority/multifactor" {
		return factors, nil
	}
	command := t.thisClusterOnly("sprio", "--noheader", "--format=%i %S")
	if serials != nil {
		command = append(command, "--jobs="+strings.Join(serials, ","))
	}
	output, err := t.run(ctx, command...)
	if err != nil && !strings.Contains(err.Error(), "Unable to find jobs") {
		return nil, err
	}
	for line := range strings.Lines(string(output)) {
		if row := strings.Fields(line); len(row) == 2 {
			factors[row[0]] = row[1]
		}
	}
	return factors, nil
}

// submissionsSince counts the submissions that accounting has under a job's id, and that are later than
// job.Submitted. Each requeue adds one. More than that means that another job has the id now. It
// returns zero if accounting does not answer.
func (t *tools) submissionsSince(ctx context.Context, job lever.Job) int {
	output, err := t.run(ctx, t.thisClusterOnly("sacct", "--jobs="+job.ID, "--allusers", "--allocations", "--duplicates",
		"--noheader", "--parsable2", "--format=JobID,Submit")...)
	if err != nil {
		return 0
	}
	later := map[int64]bool{}
	for line := range strings.Lines(string(output)) {
		id, submit, _ := strings.Cut(strings.TrimSpace(line), "|")
		// t.run has Slurm print times as Unix seconds.
		if at, err := strconv.ParseInt(submit, 10, 64); err == nil && id == job.ID && at > job.Submitted.Unix() {
			later[at] = true
		}
	}
	return len(later)
}
