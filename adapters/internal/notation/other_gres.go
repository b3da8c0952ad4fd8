package notation

import (
	"slices"
	"strings"

	"dayahead/internal/hostlist"
)

// ParseOtherGRES reads the generic resources of a list that are neither GPUs nor shares of them, such as "scratch:500"
// and "gres/vram:no_consume:80G".
func ParseOtherGRES(list string) (Resources, error) {
	return parseEntries(list, MaxAmount, func(name string) bool {
		// A TRES that is no GRES has one of these names, or one such as "license/ansys".
		isTRES := slices.Contains([]string{"billing", "energy", "vmem", "pages"}, name) || strings.Contains(name, "/")
		return name != "" && !isTRES && !slices.Contains(mainResources, name)
	})
}

// Amounts adds up a GRES list by name, and again by name and type: "nic:ib:2,nic:eth:1" gives 3 of "nic", 2 of "nic:ib"
// and 1 of "nic:eth". It returns nil for an empty list.
func (rs Resources) Amounts() map[string]int64 {
	if len(rs) == 0 {
		return nil
	}
	amounts := map[string]int64{}
	add := func(name string, count int64) { amounts[name] = min(amounts[name]+count, MaxAmount) }
	for _, r := range rs {
		add(r.Name, r.Count)
		if r.Type != "" {
			add(r.Name+":"+r.Type, r.Count)
		}
	}
	return amounts
}

// LesserUse takes two readings of the GRES in use on a node, and returns the lower count of each entry: "gpu:4,nic:1"
// and "gpu:2,nic:2" give "gpu:2,nic:1". Entries are paired by their position. If two differ in name or type, or one
// cannot be read, the entry of first is kept.
func LesserUse(first, second string) string {
	parse := func(entry string) (r Resource, ok bool) {
		list, _ := parseEntries(entry, MaxAmount, func(string) bool { return true })
		if len(list) != 1 {
			return Resource{}, false
		}
		return list[0], true
	}
	entries := hostlist.SplitOutsideBrackets(first, ",")
	laterEntries := hostlist.SplitOutsideBrackets(second, ",")
	for i, entry := range entries[:min(len(entries), len(laterEntries))] {
		// Slurm lists a node's GRES in a fixed order, even those with a count of 0, so the positions agree.
		before, okBefore := parse(entry)
		after, okAfter := parse(laterEntries[i])
		if okBefore && okAfter && before.Name == after.Name && before.Type == after.Type && after.Count < before.Count {
			entries[i] = laterEntries[i]
		}
	}
	return strings.Join(entries, ",")
}
