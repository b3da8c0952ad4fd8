package web

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dayahead/internal/jobname"
	"dayahead/internal/outlook"
	"dayahead/planner"
	"dayahead/web/internal/access"
)

// ownJobID returns the ID of the caller's own job that has a name. The planner looks for a name among the jobs of all
// teams, so this is for a name that another team uses too. The error names only the caller's jobs.
func (s *Server) ownJobID(ctx context.Context, caller access.Reader, name string) (string, error) {
	c, err := s.options.Planner.Standing(ctx)
	if err != nil {
		return "", err
	}
	jobs, _ := jobname.Known(c.Forecasts, c.Snapshot, c.At)
	jobs = slices.DeleteFunc(jobs, func(j outlook.Job) bool { return !caller.Sees(j.Team) })
	id, err := jobname.Find(jobs, name, len(c.Clusters))
	switch {
	case errors.Is(err, jobname.ErrNotFound):
		return "", notOwnJob(name)
	case err != nil:
		return "", fmt.Errorf("job %q: %w under that name; %w", name, planner.ErrNoJob, err)
	}
	return id, nil
}

// notOwnJob is the error both for another team's job and for one that does not exist.
func notOwnJob(name string) error {
	return fmt.Errorf("job %s: %w among those of your teams", name, planner.ErrNoJob)
}
