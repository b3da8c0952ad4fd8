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
	// jobs has the changed jobs by id. Several jobs may share an id: at different clusters, or because Slurm used it
	// again. The headroom, which is no job, is here too under an id of its own.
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
// so that a job that a placement sent to another cluster is in only one cluster's state. Changes that are not
// Slurm's are skipped.
func (w *Writer) Recall(inForce []model.Change) {
	index := &changesInForce{jobs: map[string][]jobChanges{}}
	for _, c := range inForce {
		job, err := lever.CheckChange(c)
		// Skip a change that is not Slurm's, is never in force (Once, such as a pause), or is back at its old value.
		if err != nil || c.Once || c.Old == c.New {
			continue
		}
		// A change's Object is its job as text.
		i := slices.IndexFunc(index.jobs[job.ID], func(entry jobChanges) bool { return entry.String() == c.Object })
		if i < 0 {
			i = len(index.jobs[job.ID])
			index.jobs[job.ID] = append(index.jobs[job.ID], jobChanges{job, map[string]model.Change{}})
		}
		index.jobs[job.ID][i].changes[c.Field] = c
		index.changes = append(index.changes, c)
		index.hasSiteFactors = index.hasSiteFactors || c.Field == lever.SiteFactor
	}
	w.inForce.Store(index)
}

// find returns the changes in force on a job that was read at readCluster. They were made at that cluster, or at
// another of the federation whose placement sent the job there.
func (index *changesInForce) find(job *record.Job, readCluster string) (jobChanges, bool) {
	for _, entry := range index.jobs[job.ID] {
		sent := slices.Contains(lever.PlaceOf(entry.changes[lever.Placement].New).Clusters, readCluster)
		if (entry.Cluster == readCluster || sent) && entry.Matches(job, readCluster) {
			return entry, true
		}
	}
	return jobChanges{}, false
}
