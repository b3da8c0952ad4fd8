package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/internal/excerpt"
	"dayahead/internal/hostlist"
)

// candidates are the hosts that a job may have, narrowed step by step.
type candidates struct {
	hosts []*host
	// name says what narrowed them, such as "gpu & h100 without r1n1".
	name string
	// alike is the constraint's alternatives in brackets.
	alike []notation.Constraint
	// required counts the nodes that the job must have.
	required int
}

// keep narrows the hosts, and adds to the name if that took away a GPU node.
func (c *candidates) keep(name string, accept func(*host) bool) {
	narrowed := false
	c.hosts = slices.DeleteFunc(c.hosts, func(h *host) bool {
		drop := !accept(h)
		narrowed = narrowed || drop && h.gpus > 0
		return drop
	})
	if narrowed {
		c.name += name
	}
}

// candidates applies a job's partitions, features and node lists. With an error it applies what it could read.
func (t *translator) candidates(d demand, partitions string) (candidates, error) {
	c := candidates{hosts: slices.Clone(t.hosts), name: excerpt.Of(partitions)}
	if queues := strings.Split(partitions, ","); partitions != "" && len(t.partitions) > 0 {
		c.keep("", func(h *host) bool {
			return slices.ContainsFunc(queues, func(name string) bool { return t.partitions[name] != nil && t.partitions[name].has[h] })
		})
	}
	constraint, err := notation.ParseConstraint(d.features)
	if err != nil {
		return c, fmt.Errorf("no set of nodes stands for its %w", err)
	}
	c.alike = constraint.Alike
	c.keep(" & "+excerpt.Of(d.features), func(h *host) bool { return constraint.Allows(h.Features) })

	excluded, err := hostSet(d.excluded)
	if err != nil {
		return c, fmt.Errorf("its excluded nodes cannot be read: %w", err)
	}
	c.keep(" without "+excerpt.Of(d.excluded), func(h *host) bool { return !excluded[h.Name] })

	required, err := hostSet(d.required)
	if err != nil {
		return c, fmt.Errorf("its required nodes cannot be read: %w", err)
	}
	if c.required = len(required); c.required > 0 && c.required < d.nodes {
		return c, fmt.Errorf("it names %d of its %d nodes and leaves the rest open", c.required, d.nodes)
	}
	c.keep(" only "+excerpt.Of(d.required), func(h *host) bool { return c.required == 0 || required[h.Name] })
	return c, nil
}

func hostSet(list string) (map[string]bool, error) {
	listed, err := hostlist.Expand(list)
	set := make(map[string]bool, len(listed))
	for _, name := range listed {
		set[name] = true
	}
	return set, err
}

// nodeSet returns the name of a placement's nodes. Jobs with the same nodes share one set.
func (t *translator) nodeSet(p placement) string {
	if p.allowed == nil {
		return ""
	}
	if p.content == "" {
		p.content = strings.Join(p.allowed, ",")
	}
	if name, ok := t.setNames[p.content]; ok {
		return name
	}
	if t.state.NodeSets == nil {
		t.state.NodeSets = map[string][]string{}
	}
	base := cmp.Or(strings.TrimLeft(p.setName, " &"), "all")
	name := base
	for n := 2; t.state.NodeSets[name] != nil; n++ {
		name = fmt.Sprintf("%s (%d)", base, n)
	}
	t.state.NodeSets[name], t.setNames[p.content] = p.allowed, name
	return name
}
