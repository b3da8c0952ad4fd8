package model

import (
	"fmt"
	"maps"
)

// Warnings lists the sites and GPU types that jobs name but the snapshot lacks, each once.
// That is allowed, since a site can be left out of a cycle, but it may be a misspelling.
func (s *Snapshot) Warnings() []string {
	sites, types := map[string]bool{}, map[string]bool{}
	for _, site := range s.Sites {
		sites[site.Name] = true
	}
	for name := range s.GPUTypes {
		types[name] = true
	}
	var warnings []string
	type unknown struct{ kind, name string }
	warned := map[unknown]bool{}
	warnOfUnknown := func(job *Job, kind string, names []string, known map[string]bool) {
		for _, name := range names {
			if key := (unknown{kind, name}); !known[name] && !warned[key] {
				warned[key] = true
				hint := faults(warnings).hint(name, maps.Keys(known))
				warnings = append(warnings, fmt.Sprintf("job %s: unknown %s %q%s", job.ID, kind, name, hint))
			}
		}
	}
	for i := range s.Jobs {
		job := &s.Jobs[i]
		warnOfUnknown(job, "site", job.Sites, sites)
		warnOfUnknown(job, "GPU type", job.GPUTypes, types)
		if job.Data != nil {
			warnOfUnknown(job, "site", job.Data.Sites, sites)
		}
	}
	return warnings
}
