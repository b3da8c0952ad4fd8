package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"dayahead/model"
)

// This file binds a history's jobs to the sites, partitions and GPU types of a fleet.

// ownPools yields each pool that is not rented, with its site.
func (s *Scenario) ownPools(yield func(*model.Site, *model.Pool) bool) {
	for i := range s.Sites {
		site := &s.Sites[i]
		for k := range site.Pools {
			if site.Pools[k].Rent == nil && !yield(site, &site.Pools[k]) {
				return
			}
		}
	}
}

// matchSites fails if a job's site is not in the fleet. If the history and the fleet have one site each, those are the
// same whatever their names, since a configuration may call a cluster otherwise than accounting does.
func (s *Scenario) matchSites() error {
	inFleet := map[string]bool{}
	for _, site := range s.Sites {
		inFleet[site.Name] = true
	}
	i := slices.IndexFunc(s.Jobs, func(job Job) bool { return job.Site != "" && !inFleet[job.Site] })
	if i < 0 {
		return nil
	}
	unknown := s.Jobs[i].Site
	if len(s.Sites) != 1 || slices.ContainsFunc(s.Jobs, func(job Job) bool { return job.Site != "" && job.Site != unknown }) {
		return fmt.Errorf("job %s: the fleet has no site %q; name one of %s, or none", s.Jobs[i].ID, unknown, listOf(inFleet))
	}
	s.notef("the history's site %q is taken to be the fleet's only site, %q", unknown, s.Sites[0].Name)
	for i := range s.Jobs {
		s.Jobs[i].Site = s.Sites[0].Name
	}
	return nil
}

// bindToPartitions binds each job to the own nodes of its partition, if the fleet has that. It leaves out a job whose
// partition has no own node, since that job ran in the cloud.
func (s *Scenario) bindToPartitions() {
	s.partitions = map[string][]string{}
	unknown, inCloud := map[string]bool{}, map[string]bool{}
	var kept []Job
	for _, job := range s.Jobs {
		name := fmt.Sprintf("partition %s at %q", job.Partition, job.Site)
		switch {
		case job.Partition == "":
		case s.partitions[name] != nil:
			job.partition = name
		default:
			nodes, known := s.ownNodesOf(job.Site, job.Partition)
			if !known {
				unknown[job.Partition] = true
				break
			}
			if nodes == nil {
				inCloud[job.Partition] = true
				continue
			}
			s.partitions[name] = nodes
			job.partition = name
		}
		kept = append(kept, job)
	}
	if len(unknown) > 0 {
		s.notef("the fleet's queues lack the partitions %s, so their jobs may use any node", listOf(unknown))
	}
	if len(inCloud) > 0 {
		s.notef("%d of the jobs are left out, since their partitions have no own node: %s", len(s.Jobs)-len(kept), listOf(inCloud))
	}
	s.Jobs = kept
}

// ownNodesOf returns the own nodes of some partitions, which are listed with commas. It looks at one site, or for "" at
// all. known says whether any of the partitions is there.
func (s *Scenario) ownNodesOf(siteName, partitions string) (nodes []string, known bool) {
	listed := map[string]bool{}
	for _, site := range s.Sites {
		if siteName != "" && site.Name != siteName {
			continue
		}
		for name := range strings.SplitSeq(partitions, ",") {
			for _, node := range site.Queues[strings.TrimSpace(name)] {
				listed[node] = true
			}
		}
	}
	if len(listed) == 0 {
		return nil, false
	}
	for _, p := range s.ownPools {
		nodes = append(nodes, slices.DeleteFunc(p.Nodes(), func(node string) bool { return !listed[node] })...)
	}
	return nodes, true
}

// bindToGPUTypes binds each job to the type of GPU that it had, if an own pool has that.
func (s *Scenario) bindToGPUTypes() {
	own := map[string]bool{}
	for _, p := range s.ownPools {
		own[p.GPUType] = true
	}
	ownTypes := slices.Sorted(maps.Keys(own))
	matches := map[string][]string{"": nil}
	unknown := map[string]bool{}
	for i := range s.Jobs {
		job := &s.Jobs[i]
		if _, done := matches[job.GPUType]; !done {
			var types []string
			for name := range strings.SplitSeq(job.GPUType, ",") {
				types = append(types, typesNamed(name, ownTypes)...)
			}
			matches[job.GPUType] = types
			if types == nil {
				unknown[job.GPUType] = true
			}
		}
		job.GPUTypes = matches[job.GPUType]
	}
	if len(unknown) > 0 {
		s.notef("no own pool has the GPU types %s, so their jobs may use any of %s", listOf(unknown), listOf(own))
	}
}

// typesNamed returns those of the fleet's GPU types that a history's name for a type stands for: the types with the
// same words, ignoring case, or else those that have all its words. So "a100" is "A100" if there is such a type, and
// else "nvidia_a100-sxm4".
func typesNamed(name string, types []string) []string {
	wordsOf := func(name string) []string {
		return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	wanted := wordsOf(name)
	var same, longer []string
	for _, gpuType := range types {
		words := wordsOf(gpuType)
		lacksWord := slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
		if slices.Equal(words, wanted) {
			same = append(same, gpuType)
		} else if len(wanted) > 0 && !lacksWord {
			longer = append(longer, gpuType)
		}
	}
	if same != nil {
		return same
	}
	return longer
}
