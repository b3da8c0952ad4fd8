package outlook

import (
	"slices"
	"time"
)

// Report has the forecasts for the jobs of all clusters, from one read. Jobs, pools and nodes have their names in the
// snapshot. It is shared, so do not change it.
type Report struct {
	At   time.Time `json:"at"`
	Jobs []Job     `json:"jobs"`
	// Learned counts the real starts by which the forecasts are corrected.
	Learned int `json:"learned"`
	// Outcomes has the jobs that were seen to start since the last cycle, each with its first forecast.
	Outcomes []Outcome `json:"outcomes,omitzero"`
}

// Job returns the forecast for a job, or nil. The report may be nil.
func (r *Report) Job(id string) *Job {
	if r == nil {
		return nil
	}
	if i := slices.IndexFunc(r.Jobs, func(j Job) bool { return j.ID == id }); i >= 0 {
		return &r.Jobs[i]
	}
	return nil
}

// ByID returns the forecasts by the jobs' IDs. The report may be nil.
func (r *Report) ByID() map[string]*Job {
	if r == nil {
		return nil
	}
	jobs := make(map[string]*Job, len(r.Jobs))
	for i := range r.Jobs {
		jobs[r.Jobs[i].ID] = &r.Jobs[i]
	}
	return jobs
}

// StartAlone returns when a waiting job would start under the scheduler alone, or the zero time if that is not known.
// Unless Dayahead steers the job's cluster, that is its expected start.
func (j *Job) StartAlone() time.Time {
	if j.Steered {
		return j.Alone.Start
	}
	return j.Start.Expected
}

// KeepsRunning reports whether the job runs, and is not to start again.
func (j *Job) KeepsRunning() bool { return j.Running && j.Start.IsZero() && j.Unknown == "" }
