package translate

import (
	"fmt"
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/internal/excerpt"
	"dayahead/internal/hostlist"
)

// hostFilter holds the hosts (Slurm's nodes) that a job may have, as they are narrowed step by step.
type hostFilter struct {
	hosts []*host
	// name says what narrowed them, such as "gpu & h100 without r1n1".
	name string
	// alternatives are those in the brackets of the job's constraint, such as "[a|b]".
	alternatives []notation.Constraint
	// required counts the nodes in the job's --nodelist.
	required int
}

// keep narrows the hosts to those that accept allows. If that removes a host with GPUs, name is appended to the
// filter's name.
func (filter *hostFilter) keep(name string, accept func(*host) bool) {
	narrowed := false
	filter.hosts = slices.DeleteFunc(filter.hosts, func(h *host) bool {
		drop := !accept(h)
		narrowed = narrowed || drop && h.gpus > 0
		return drop
	})
	if narrowed {
		filter.name += name
	}
}

// filterHosts narrows the hosts by a job's partitions, features and node lists. partitions is a list with commas, and
// "" allows all. An error is a reason to leave the job alone, and comes with the hosts as they were narrowed so far.
func (t *translator) filterHosts(d demand, partitions string) (hostFilter, error) {
	filter := hostFilter{hosts: slices.Clone(t.hosts), name: excerpt.Of(partitions)}
	if partitions != "" && len(t.partitions) > 0 {
		queues := strings.Split(partitions, ",")
		filter.keep("", func(h *host) bool { // The filter's name has the partitions already.
			return slices.ContainsFunc(queues, func(name string) bool {
				return t.partitions[name] != nil &&
					t.partitions[name].members[h]
			})
		})
	}
	constraint, err := notation.ParseConstraint(d.features)
	if err != nil {
		return filter, fmt.Errorf("no set of nodes stands for its %w", err)
	}
	filter.alternatives = constraint.Alike
	filter.keep(" & "+excerpt.Of(d.features), func(h *host) bool { return constraint.Allows(h.Features) })

	excluded, err := hostSet(d.excluded)
	if err != nil {
		return filter, fmt.Errorf("its excluded nodes cannot be read: %w", err)
	}
	filter.keep(" without "+excerpt.Of(d.excluded), func(h *host) bool { return !excluded[h.Name] })

	required, err := hostSet(d.required)
	if err != nil {
		return filter, fmt.Errorf("its required nodes cannot be read: %w", err)
	}
	filter.required = len(required)
	if filter.required > 0 && filter.required < d.nodes {
		return filter, fmt.Errorf("it names %d of its %d nodes and leaves the rest open", filter.required, d.nodes)
	}
	filter.keep(" only "+excerpt.Of(d.required), func(h *host) bool { return filter.required == 0 || required[h.Name] })
	return filter, nil
}

func hostSet(list string) (map[string]bool, error) {
	listed, err := hostlist.Expand(list)
	set := make(map[string]bool, len(listed))
	for _, name := range listed {
		set[name] = true
	}
	return set, err
}
