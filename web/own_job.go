package web

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"dayahead/internal/outlook"
	"dayahead/planner"
	"dayahead/web/internal/access"
)

// ownJobID returns the ID of the caller's own job, or array, that has a name. The planner looks for a name among the
// jobs of all teams, so this is for a name that another team uses too. The error names only the caller's jobs.
func (s *Server) ownJobID(ctx context.Context, caller access.Reader, name string) (string, error) {
	c, err := s.options.Planner.Standing(ctx)
	if err != nil {
		return "", err
	}
	var ids, arrays []string
	for _, j := range jobsOf(c) {
		if caller.Sees(j.Team) && isCalled(&j, name) {
			array, _, _ := strings.Cut(j.ID, "_")
			ids, arrays = append(ids, j.ID), append(arrays, array)
		}
	}
	slices.Sort(arrays)
	arrays = slices.Compact(arrays)
	switch {
	case len(ids) == 0:
		return "", notOwnJob(name)
	case len(ids) == 1:
		return ids[0], nil
	case len(arrays) == 1:
		return arrays[0], nil
	case len(arrays) > maxNamedJobs:
		arrays = append(arrays[:maxNamedJobs], "another that dayahead queue lists")
	}
	return "", fmt.Errorf("job %q: %w under that name; write %s", name, planner.ErrNoJob, strings.Join(arrays, " or "))
}

// notOwnJob is the error both for another team's job and for one that does not exist.
func notOwnJob(name string) error {
	return fmt.Errorf("job %s: %w among those of your teams", name, planner.ErrNoJob)
}

// jobsOf returns the jobs of a cycle's forecasts, or without forecasts those of its snapshot.
func jobsOf(c *planner.Cycle) (jobs []outlook.Job) {
	if c.Forecasts != nil {
		return c.Forecasts.Jobs
	}
	for i := range c.Snapshot.Jobs {
		job := &c.Snapshot.Jobs[i]
		jobs = append(jobs, outlook.Job{ID: job.ID, Name: job.Name, Team: job.Team})
	}
	return jobs
}

// isCalled reports whether a name is a job's ID, its array's ID or its name, with or without the cluster and the
// namespace, or its name after a kind, as in jobset/train.
func isCalled(j *outlook.Job, name string) bool {
	namespace, _ := path.Split(j.ID)
	array, _, _ := strings.Cut(j.ID, "_")
	kind, afterKind := path.Split(name)
	endsInName := func(full string) bool { return strings.HasSuffix("/"+full, "/"+name) }
	return name != "" && (slices.ContainsFunc([]string{j.ID, array, namespace + j.Name, j.Serial}, endsInName) ||
		strings.Contains(strings.ToLower(kind), "job") && afterKind == j.Name)
}
