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

// filterHosts narrows the hosts by a job's partitions, features, equipment and node lists. partitions is a list with commas, and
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
	if err := filter.keepFeatures(d.features, d.layout.Prefer); err != nil {
		return filter, err
	}
	if err := filter.keepEquipped(&d); err != nil {
		return filter, err
	}
	for _, r := range t.floating {
		if slices.Contains(strings.Split(d.floating, ","), r.Name) {
			filter.keep(" outside "+excerpt.Of(r.Name), func(h *host) bool { return !r.hosts[h] })
		}
	}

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

// keepFeatures narrows the hosts by --constraint and --prefer.
func (filter *hostFilter) keepFeatures(features, prefer string) error {
	constraint, err := notation.ParseConstraint(features)
	if err != nil {
		return fmt.Errorf("no set of nodes stands for its %w", err)
	}
	filter.alternatives = constraint.Alike
	allows := constraint.Allows
	// Slurm tries --prefer in place of the constraint, and not on top of it. A job with no constraint may have any node.
	preferred, err := notation.ParseConstraint(prefer)
	if features != "" && prefer != "" && err == nil && constraint.Alike == nil && preferred.Alike == nil {
		filter.alternatives = []notation.Constraint{preferred, constraint}
		allows = func(has []string) bool { return preferred.Allows(has) || constraint.Allows(has) }
		features += " or " + prefer
	}
	filter.keep(" & "+excerpt.Of(features), func(h *host) bool { return allows(h.Features) })
	needsReboot := func(h *host) bool { return h.gpus > 0 && len(h.ActiveFeatures) > 0 && !allows(h.ActiveFeatures) }
	if i := slices.IndexFunc(filter.hosts, needsReboot); i >= 0 {
		return fmt.Errorf("nodes such as %s must be rebooted to get its features", filter.hosts[i].Name)
	}
	return nil
}

// keepEquipped narrows the hosts to those that have what the job asks of each node, whatever else runs there. A figure
// that a host does not tell counts as enough. The error names what leaves no host.
func (filter *hostFilter) keepEquipped(d *demand) error {
	var err error
	require := func(amount int64, what string, has func(*host) (amount int64, known bool)) {
		if amount == 0 || len(filter.hosts) == 0 {
			return
		}
		wanted := fmt.Sprintf("%d %s", amount, what)
		filter.keep(" with "+wanted, func(h *host) bool {
			size, known := has(h)
			return !known || size >= amount
		})
		if len(filter.hosts) == 0 {
			err = fmt.Errorf("no node that it may use has %s", wanted)
		}
	}
	told := func(n int) (int64, bool) { return int64(n), n > 0 }
	require(int64(d.socketsPerNode), "sockets", func(h *host) (int64, bool) { return told(h.Sockets) })
	require(int64(d.layout.CoresPerSocket), "cores in a socket", func(h *host) (int64, bool) { return told(h.CoresPerSocket) })
	require(int64(d.layout.ThreadsPerCore), "threads in a core", func(h *host) (int64, bool) { return told(h.Threads) })
	require(int64(d.layout.TmpDisk), "MB of temporary disk", func(h *host) (int64, bool) { return h.TmpDisk.Value, h.TmpDisk.Set })
	gres := d.otherGRES.parse()
	for _, name := range gres.names {
		require(gres.eachNode[name], "of the GRES "+excerpt.Of(name), func(h *host) (int64, bool) { return h.otherGRES[name], true })
	}
	return err
}

func hostSet(list string) (map[string]bool, error) {
	listed, err := hostlist.Expand(list)
	set := make(map[string]bool, len(listed))
	for _, name := range listed {
		set[name] = true
	}
	return set, err
}
