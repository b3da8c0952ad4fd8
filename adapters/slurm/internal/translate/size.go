package translate

import (
	"fmt"

	"dayahead/internal/hostlist"
)

// Limits on what a state is made of, beyond those on the answers in package record. docs/formats.md states them.
const (
	// maxJobs bounds the state's jobs, each of which takes the planner some 7 kB.
	maxJobs = 250_000
	// maxListedNodes bounds two sums, each on its own: the nodes of all distinct sets of allowed nodes, and the hosts of all
	// partitions and reservations that say Nodes=ALL.
	maxListedNodes = 10_000_000
	// maxExclusionNodes bounds the fits with a set of excluded nodes, times the hosts. It keeps a snapshot within its own limit.
	// Further fits list their allowed nodes instead.
	maxExclusionNodes = 200_000_000
)

var (
	errTooManyJobs  = fmt.Errorf("more than %d jobs bear on GPUs, which is the limit", maxJobs)
	errTooManyNodes = fmt.Errorf("the jobs run on more than %d nodes, which is the limit", hostlist.MaxNames)
)

// allHosts returns the hosts for which "ALL" stands in a partition or a reservation.
func (f *fleet) allHosts() ([]*host, error) {
	f.listedAsAll += len(f.hosts)
	if f.listedAsAll > maxListedNodes {
		return nil, fmt.Errorf("the lists that say ALL come to more than %d nodes, which is the limit", maxListedNodes)
	}
	return f.hosts, nil
}

// allowedSets keeps each list of allowed nodes once. Thousands of requests may differ only in their memory, and a list
// for each would take gigabytes on a large cluster.
type allowedSets struct {
	// first has the first fit with each list, by its allowedJoined. nodes counts the nodes of those lists.
	first map[string]fit
	nodes int
}

// share returns f. If an earlier fit has the same allowed nodes, f then uses that fit's list, so that its own can be freed.
// If f's list is new and would take the total past maxListedNodes, share returns a fit that leaves the job alone.
func (s *allowedSets) share(f fit) fit {
	if f.allowedJoined == "" {
		return f
	}
	if earlier, ok := s.first[f.allowedJoined]; ok {
		f.allowed = earlier.allowed
		f.allowedJoined = earlier.allowedJoined
		return f
	}
	if s.nodes+len(f.allowed) > maxListedNodes {
		return fit{
			onlyGPUHosts: f.onlyGPUHosts,
			leftAlone:    fmt.Sprintf("the jobs' different sets of allowed nodes have more than %d nodes in all, which is the limit", maxListedNodes),
		}
	}
	if s.first == nil {
		s.first = map[string]fit{}
	}
	s.first[f.allowedJoined] = f
	s.nodes += len(f.allowed)
	return f
}
