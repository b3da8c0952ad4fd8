package outlook

import (
	"slices"
	"time"
)

// Report has the forecasts for the jobs of all clusters. Jobs, pools and nodes have their names in the snapshot. It is
// shared, so do not change it.
type Report struct {
	// At is the time of the last read. A cluster that did not answer then has older forecasts.
	At   time.Time `json:"at"`
	Jobs []Job     `json:"jobs"`
	// Sources says, by cluster, what its jobs' forecasts were made from.
	Sources map[string]Source `json:"sources"`
	// Outcomes has the jobs that were seen to start since the last cycle, each with its first forecast.
	Outcomes []Outcome `json:"outcomes,omitzero"`
}

// Source is what some forecasts were made from.
type Source struct {
	// At is when the cluster was read.
	At time.Time `json:"at"`
	// Learned counts the real starts by which the forecasts are corrected.
	Learned int `json:"learned"`
}

// Queue is some waiting jobs with their forecasts.
type Queue struct {
	Source
	Jobs []Job `json:"jobs"`
}

// SourceOf returns the oldest read and the fewest starts among the clusters of some of the report's jobs. For no jobs it
// returns the time of the last read.
func (r *Report) SourceOf(jobs []Job) Source {
	if len(jobs) == 0 {
		return Source{At: r.At}
	}
	weakest := r.Sources[jobs[0].Cluster]
	for i := range jobs {
		source := r.Sources[jobs[i].Cluster]
		weakest.Learned = min(weakest.Learned, source.Learned)
		if source.At.Before(weakest.At) {
			weakest.At = source.At
		}
	}
	return weakest
}

// KeepUnread adds an older report's forecasts for the clusters that this one lacks.
func (r *Report) KeepUnread(older *Report) {
	for _, j := range older.Jobs {
		if _, isRead := r.Sources[j.Cluster]; !isRead {
			r.Jobs = append(r.Jobs, j)
		}
	}
	for cluster, source := range older.Sources {
		if _, isRead := r.Sources[cluster]; !isRead {
			r.Sources[cluster] = source
		}
	}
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
