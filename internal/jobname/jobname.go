// Package jobname finds a job by any name that its owner knows. Start at [Find].
package jobname

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"dayahead/internal/outlook"
	"dayahead/model"
)

// mostListed is how many jobs an error lists for a name that several have.
const mostListed = 5

// ErrNotFound says that no job has a name.
var ErrNotFound = errors.New("no job has this name")

// Known returns the jobs that can be asked about, and when the clusters were last read for them. Those are the jobs of
// the forecasts, which may be nil, and those of a snapshot from a later read. The caller may change the list.
func Known(forecasts *outlook.Report, s *model.Snapshot, snapshotReadAt time.Time) (jobs []outlook.Job, readAt time.Time) {
	if forecasts != nil {
		jobs = slices.Clone(forecasts.Jobs)
		if !snapshotReadAt.After(forecasts.At) {
			return jobs, forecasts.At
		}
	}
	forecast := forecasts.ByID()
	for i := range s.Jobs {
		if job := &s.Jobs[i]; forecast[job.ID] == nil {
			jobs = append(jobs, outlook.Job{ID: job.ID, Name: job.Name, Team: job.Team, Running: job.Running != nil})
		}
	}
	for _, thing := range s.LeftAlone {
		if thing.Kind == "job" && forecast[thing.ID] == nil {
			jobs = append(jobs, outlook.Job{ID: thing.ID})
		}
	}
	return jobs, snapshotReadAt
}

// Find returns the ID of the job that a user named. It tries each of these forms in turn:
//
//  1. the ID, such as 17, 17_3 or vision/train;
//  2. the ID of an array, which stands for its next task to start, or the job ID that a running task has of its own;
//  3. the name with the namespace, such as that of a JobSet;
//  4. the ID or the name without the namespace, and perhaps after a kind, as in jobset/train.
//
// If there are several clusters, each ID begins with that of its cluster, which the user may leave out. Find fails with
// ErrNotFound, or for a name that several jobs have with an error that says what to write instead.
func Find(jobs []outlook.Job, name string, clusters int) (id string, err error) {
	if name == "" {
		return "", ErrNotFound
	}
	_, afterKind, _ := strings.Cut(name, "/")
	forms := []func(j *outlook.Job, id string) bool{
		func(_ *outlook.Job, id string) bool { return id == name },
		func(j *outlook.Job, id string) bool { return isTaskOf(id, name) || j.Serial == name },
		func(j *outlook.Job, id string) bool {
			namespace, _ := path.Split(id)
			return namespace+j.Name == name
		},
		func(j *outlook.Job, id string) bool {
			return strings.HasSuffix(id, "/"+name) || j.Name == name || beginsWithKind(name) && j.Name == afterKind
		},
	}
	for _, matches := range forms {
		var found []*outlook.Job
		for i := range jobs {
			j := &jobs[i]
			_, withoutCluster, _ := strings.Cut(j.ID, "/")
			if matches(j, j.ID) || clusters > 1 && matches(j, withoutCluster) {
				found = append(found, j)
			}
		}
		if len(found) > 0 {
			return oneOf(found)
		}
	}
	return "", ErrNotFound
}

// arrayOf returns the ID of a task's array. For a job that is no task, it returns the job's own ID.
func arrayOf(id string) string {
	prefix, own := path.Split(id)
	array, _, _ := strings.Cut(own, "_")
	return prefix + array
}

func isTaskOf(id, array string) bool { return id != array && arrayOf(id) == array }

// beginsWithKind reports whether a name begins with a kind of job as kubectl prints it, such as "job.batch/" or "jobset/".
func beginsWithKind(name string) bool {
	before, _, hasSlash := strings.Cut(strings.ToLower(name), "/")
	kind, _, _ := strings.Cut(before, ".")
	return hasSlash && (strings.HasSuffix(kind, "job") || slices.Contains([]string{"jobs", "jobset", "appwrapper", "raycluster"}, kind))
}

// oneOf returns the ID of the one job that a name has matched. Of the tasks of one array, that is the next to start.
func oneOf(found []*outlook.Job) (string, error) {
	var arrays []string
	isListed := map[string]bool{}
	for _, j := range found {
		if array := arrayOf(j.ID); !isListed[array] {
			isListed[array] = true
			arrays = append(arrays, array)
		}
	}
	if len(arrays) == 1 {
		return slices.MinFunc(found, nextToStart).ID, nil
	}
	if more := len(arrays) - mostListed; more > 0 {
		arrays = append(arrays[:mostListed], fmt.Sprintf("one of %d more", more))
	}
	return "", errors.New("write " + strings.Join(arrays, " or "))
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
