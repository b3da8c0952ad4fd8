package slurm

import (
	"slices"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// changesInForce is an index of the changes that [Writer.Recall] was told. It is not changed once made, so a read
// needs no lock.
type changesInForce struct {
	changes []model.Change
	// jobs are by id. One id may have several, from different clusters or times.
	jobs map[string][]jobChanges
	// hasSiteFactors is true if any change is to a site factor, which a read must then ask sprio for.
	hasSiteFactors bool
}

// jobChanges is a job with the changes in force on it, by field.
type jobChanges struct {
	lever.Job
	changes map[string]model.Change
}

// Recall tells the reader and the writer which changes are in force: for each object and field, the
// first old value and the latest new one. In a federation, give each writer those of all its clusters,
// so that a job that was sent to another cluster is shown once. Changes that are not Slurm's are passed over.
func (w *Writer) Recall(inForce []model.Change) {
	r := &changesInForce{jobs: map[string][]jobChanges{}}
	for _, c := range inForce {
		job, err := lever.CheckChange(c)
		// Once marks a change that is never in force, such as a pause.
		if err != nil || c.Once || c.Old == c.New {
			continue
		}
		i := slices.IndexFunc(r.jobs[job.ID], func(entry jobChanges) bool { return entry.String() == c.Object })
		if i < 0 {
			i = len(r.jobs[job.ID])
			r.jobs[job.ID] = append(r.jobs[job.ID], jobChanges{job, map[string]model.Change{}})
		}
		r.jobs[job.ID][i].changes[c.Field] = c
		r.changes = append(r.changes, c)
		r.hasSiteFactors = r.hasSiteFactors || c.Field == lever.SiteFactor
	}
	w.inForce.Store(r)
}

// find returns the changes in force on a job that was read at readCluster. They were made at that cluster, or at
// another of the federation whose placement sent the job there.
func (r *changesInForce) find(job *record.Job, readCluster string) (jobChanges, bool) {
	for _, entry := range r.jobs[job.ID] {
		sent := slices.Contains(lever.PlaceOf(entry.changes[lever.Placement].New).Clusters, readCluster)
		if (entry.Cluster == readCluster || sent) && entry.Matches(job, readCluster) {
			return entry, true
		}
	}
	return jobChanges{}, false
}
