package cycle

import (
	"slices"

	"dayahead/model"
)

// SitedPool is a pool of a snapshot, with the name of its site.
type SitedPool struct {
	*model.Pool
	Site string
}

// PoolsOf returns a snapshot's pools by name.
func PoolsOf(s *model.Snapshot) map[string]SitedPool {
	pools := map[string]SitedPool{}
	for _, site := range s.Sites {
		for i := range site.Pools {
			pools[site.Pools[i].Name] = SitedPool{&site.Pools[i], site.Name}
		}
	}
	return pools
}

// JobIndex returns the index of a job in a snapshot, or -1.
func JobIndex(s *model.Snapshot, id string) int {
	return slices.IndexFunc(s.Jobs, func(job model.Job) bool { return job.ID == id })
}
