package explain

import (
	"errors"
	"fmt"
	"time"

	"dayahead/internal/jobname"
	"dayahead/planner/internal/times"
)

// fullID returns the snapshot's ID of a job that a user named in any way that [jobname.Find] takes.
func (c askedCycle) fullID(name string) (string, error) {
	jobs, readAt := jobname.Known(c.Forecasts, c.Snapshot, c.At)
	id, err := jobname.Find(jobs, name, len(c.Clusters))
	switch {
	case errors.Is(err, jobname.ErrNotFound):
		return "", fmt.Errorf("job %q: %w; it has ended, or came after %s", name, ErrNoJob, times.WholeSecond(readAt).Format(time.RFC3339))
	case err != nil:
		return "", fmt.Errorf("job %q: %w under that name; %w", name, ErrNoJob, err)
	}
	return id, nil
}
