package slurm

import (
	"time"

	"dayahead/adapters/internal/timerange"
	"dayahead/adapters/slurm/internal/record"
)

// accountedSince returns what query lists for the time since a moment, asking in as many ranges as slurmdbd's
// MaxQueryTimeRange calls for. A run that is listed in several ranges is returned once, as it was listed last.
func accountedSince(since time.Time, query func(timerange.Range) ([]record.Job, error)) ([]record.Job, error) {
	// Accounting tells the runs of a job apart by their submission.
	type runKey struct {
		cluster, id string
		submitted   int64
	}
	var all []record.Job
	earlier := map[runKey]int{} // The index in all of each run so far.
	err := timerange.Ask(since, func(r timerange.Range) error {
		jobs, err := query(r)
		if err != nil {
			return err
		}
		ofEarlierRanges := len(all)
		for i := range jobs {
			key := runKey{jobs[i].Cluster, jobs[i].ID, jobs[i].Submitted.Unix()}
			// Only a run of an earlier range is replaced. Two records of one range are both kept, even with the same key.
			if place, ok := earlier[key]; ok && place < ofEarlierRanges {
				all[place] = jobs[i]
				continue
			}
			earlier[key] = len(all)
			all = append(all, jobs[i])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}
