package lever

import (
	"fmt"
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/translate"
)

// placementNodes has the nodes on which a job could run, from which a placement's partitions and features are chosen.
// Each node comes with those of its partitions that the job has or may be given.
type placementNodes struct {
	// wanted has a list for each pool of the placement, and others has the nodes of all other pools.
	wanted [][]translate.Candidate
	others []translate.Candidate
}

// add adds the nodes of one cluster. pools names the cluster's pools that the placement wants, and home is the job's
// place before any placement. It fails if the job fits no node of a wanted pool.
func (p *placementNodes) add(v *View, home Place, layout translate.Layout, pools []string) error {
	job := *v.Record
	job.Partitions = home.Partitions
	job.Features = home.Features
	nodes, err := layout.Candidates(&job)
	if err != nil {
		return err
	}
	for _, pool := range pools {
		if !slices.Contains(layout.Pools(), pool) {
			return fmt.Errorf("there is no pool %q; there are %s", pool, strings.Join(layout.Pools(), ", "))
		}
		fit := filter(nodes, func(node translate.Candidate) bool { return node.Pool == pool && node.Partitions != nil })
		if len(fit) == 0 {
			return fmt.Errorf("it does not fit pool %q: no node there has its GPUs, its features and a partition that takes it, and is safe for it",
				pool)
		}
		p.wanted = append(p.wanted, fit)
	}
	p.others = append(p.others, filter(nodes, func(node translate.Candidate) bool {
		return !slices.Contains(pools, node.Pool)
	})...)
	return nil
}

// partitions chooses the job's partitions. own are those that its owner gave it. For each wanted pool it keeps those
// of own that have nodes of the pool. If none has, it takes the partition with the most nodes of the pool, and among
// those the one with the fewest unwanted nodes.
func (p *placementNodes) partitions(own []string) []string {
	var chosen []string
	for _, pool := range p.wanted {
		reaching := filter(own, func(name string) bool { return len(inPartitions(pool, name)) > 0 })
		if len(reaching) == 0 {
			var all []string
			for _, node := range pool {
				all = append(all, node.Partitions...)
			}
			rank := func(name string) []int {
				return []int{-len(inPartitions(pool, name)), len(inPartitions(p.others, name))}
			}
			reaching = []string{slices.MinFunc(sortedSet(all), func(a, b string) int {
				return slices.Compare(rank(a), rank(b))
			})}
		}
		chosen = append(chosen, reaching...)
	}
	return sortedSet(chosen)
}

// features returns a constraint that all wanted nodes in the partitions meet and few others do, or "" if none
// helps. For one pool it joins features with &, such as "h100&ib". For several it joins one feature of each with |,
// such as "a100|h100", since Slurm does not nest parentheses.
func (p *placementNodes) features(partitions []string) string {
	others := inPartitions(p.others, partitions...)
	var chosen []string
	if len(p.wanted) == 1 {
		for {
			feature := distinguishingFeature(inPartitions(p.wanted[0], partitions...), others)
			if feature == "" {
				return strings.Join(chosen, "&")
			}
			chosen = append(chosen, feature)
			// Only the unwanted nodes that have this feature too are still to be ruled out.
			others = withFeature(others, feature)
		}
	}
	for _, pool := range p.wanted {
		chosen = append(chosen, distinguishingFeature(inPartitions(pool, partitions...), others))
	}
	if slices.Contains(chosen, "") {
		return ""
	}
	return strings.Join(sortedSet(chosen), "|")
}

// distinguishingFeature returns the feature that all of a pool's nodes have and the fewest other nodes do. It
// returns "" if no such feature rules out any other node.
func distinguishingFeature(pool, others []translate.Candidate) string {
	best := ""
	fewestOthers := len(others)
	for _, feature := range pool[0].Features {
		if n := len(withFeature(others, feature)); n < fewestOthers && len(withFeature(pool, feature)) == len(pool) {
			best = feature
			fewestOthers = n
		}
	}
	return best
}

// joinConstraints returns a constraint that demands both the owner's and Dayahead's: "a|b" and "c" give "(a|b)&c".
func joinConstraints(owners, added string) string {
	if owners == "" || added == "" {
		return owners + added
	}
	group := func(text string) string {
		if strings.Contains(text, "|") && !strings.ContainsAny(text, "([") {
			return "(" + text + ")"
		}
		return text
	}
	return group(owners) + "&" + group(added)
}

// withFeature returns the nodes that have a feature.
func withFeature(nodes []translate.Candidate, feature string) []translate.Candidate {
	return filter(nodes, func(node translate.Candidate) bool { return slices.Contains(node.Features, feature) })
}

// inPartitions returns the nodes that are in one of the named partitions.
func inPartitions(nodes []translate.Candidate, names ...string) []translate.Candidate {
	return filter(nodes, func(node translate.Candidate) bool {
		return slices.ContainsFunc(node.Partitions, func(name string) bool { return slices.Contains(names, name) })
	})
}

// filter returns a new slice with the elements for which keep returns true.
func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return !keep(x) })
}
