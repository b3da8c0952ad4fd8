package explain

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"dayahead/internal/outlook"
	"dayahead/planner/internal/times"
)

// knownJobs returns the jobs that can be asked about: those of the forecasts, or without forecasts those of the snapshot.
func (c askedCycle) knownJobs() (jobs []outlook.Job, asOf time.Time) {
	if c.Forecasts != nil {
		return c.Forecasts.Jobs, c.Forecasts.At
	}
	for i := range c.Snapshot.Jobs {
		job := &c.Snapshot.Jobs[i]
		jobs = append(jobs, outlook.Job{ID: job.ID, Name: job.Name, Running: job.Running != nil})
	}
	for _, thing := range c.Snapshot.LeftAlone {
		if thing.Kind == "job" {
			jobs = append(jobs, outlook.Job{ID: thing.ID})
		}
	}
	return jobs, c.At
}

// fullID returns the snapshot's ID of a job that a user named. Each of these forms is tried in turn, with or without
// the cluster's name before it:
//
//  1. the ID, such as 17, 17_3 or vision/train;
//  2. the ID of an array, which stands for its next task to start, or the job ID that a running task has of its own;
//  3. the name with the namespace, such as that of a JobSet;
//  4. the ID or the name without the namespace, and perhaps after a kind, as in jobset/train.
func (c askedCycle) fullID(name string) (string, error) {
	jobs, asOf := c.knownJobs()
	_, afterKind, _ := strings.Cut(name, "/")
	isTask := func(id string) bool { return strings.HasPrefix(id, name+"_") }
	forms := []func(j *outlook.Job, id string) bool{
		func(_ *outlook.Job, id string) bool { return id == name },
		func(j *outlook.Job, id string) bool { return isTask(id) || j.Serial == name },
		func(j *outlook.Job, id string) bool { return id[:strings.LastIndex(id, "/")+1]+j.Name == name },
		func(j *outlook.Job, id string) bool {
			return strings.HasSuffix(id, "/"+name) || j.Name == name || isKind(name) && j.Name == afterKind
		},
	}
	for _, matches := range forms {
		var found []*outlook.Job
		for i := range jobs {
			j := &jobs[i]
			if name != "" && (matches(j, j.ID) || matches(j, strings.TrimPrefix(j.ID, c.Name(c.clusterOf(j.ID), "")))) {
				found = append(found, j)
			}
		}
		if len(found) > 0 {
			return oneOf(found, name)
		}
	}
	return "", fmt.Errorf("job %q: %w; it has ended, or came after %s", name, ErrNoJob, times.WholeSecond(asOf).Format(time.RFC3339))
}

// isKind reports whether a name begins with a kind of job as kubectl prints it, such as "job.batch/" or "jobset/".
func isKind(name string) bool {
	before, _, hasSlash := strings.Cut(strings.ToLower(name), "/")
	kind, _, _ := strings.Cut(before, ".")
	return hasSlash && (strings.HasSuffix(kind, "job") || slices.Contains([]string{"jobs", "jobset", "appwrapper", "raycluster"}, kind))
}

// oneOf returns the ID of the one job that a name has matched. Of the tasks of one array, that is the next to start.
func oneOf(found []*outlook.Job, name string) (string, error) {
	arrayOf := func(j *outlook.Job) string {
		prefix, id := path.Split(j.ID)
		array, _, _ := strings.Cut(id, "_")
		return prefix + array
	}
	if !slices.ContainsFunc(found, func(j *outlook.Job) bool { return arrayOf(j) != arrayOf(found[0]) }) {
		return slices.MinFunc(found, nextToStart).ID, nil
	}
	var ids []string
	for _, j := range found[:min(len(found), maxNamedJobs)] {
		ids = append(ids, j.ID)
	}
	if len(found) > maxNamedJobs {
		ids = append(ids, fmt.Sprintf("one of %d more", len(found)-maxNamedJobs))
	}
	return "", fmt.Errorf("job %q: %w under that name; write %s", name, ErrNoJob, strings.Join(ids, " or "))
}

// nextToStart puts waiting jobs before running ones, and those with a known start first.
func nextToStart(a, b *outlook.Job) int {
	rank := func(j *outlook.Job) int {
		switch {
		case j.Running:
			return 2
		case j.Start.IsZero():
			return 1
		}
		return 0
	}
	return cmp.Or(rank(a)-rank(b), a.Start.Expected.Compare(b.Start.Expected))
}
