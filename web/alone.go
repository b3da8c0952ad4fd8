package web

import (
	"slices"
	"strings"

	"dayahead/model"
)

// aloneGroup is the jobs and nodes that are left alone for one reason.
type aloneGroup struct {
	Reason string
	Count  int
	// Examples are the first few. A search finds the others.
	Examples []model.LeftAlone
}

// groupLeftAlone returns the commonest reasons first. One that names another job makes a group
// for each job, so the rarest are merged.
func groupLeftAlone(all []model.LeftAlone, f filter) (groups []aloneGroup) {
	const examples, reasons = 8, 50
	index, matches := map[string]int{}, f.matcher()
	for _, left := range all {
		if left.Kind == "cluster" || !matches(strings.ToLower(left.ID+" "+left.Reason)) {
			continue
		}
		if _, seen := index[left.Reason]; !seen {
			index[left.Reason] = len(groups)
			groups = append(groups, aloneGroup{Reason: left.Reason})
		}
		group := &groups[index[left.Reason]]
		if group.Count++; group.Count <= examples {
			group.Examples = append(group.Examples, left)
		}
	}
	slices.SortStableFunc(groups, func(a, b aloneGroup) int { return b.Count - a.Count })
	if len(groups) <= reasons {
		return groups
	}
	rest := aloneGroup{Reason: "other reasons; search for a job to see its own", Examples: groups[reasons].Examples}
	for _, group := range groups[reasons:] {
		rest.Count += group.Count
	}
	return append(groups[:reasons], rest)
}
