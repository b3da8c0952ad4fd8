package fleet

import (
	"cmp"
	"maps"
	"slices"

	"dayahead/model"
)

// addShares adds the home cluster's tree of Cohorts and ClusterQueues to the state, for team budgets. Siblings are
// weighted by their nominal GPU quota, unless one of them has a fair-sharing weight. Those without then get Kueue's
// default weight of 1, since weights and quotas cannot be compared.
func (f *Fleet) addShares() {
	roots := map[*quotaNode]bool{}
	for _, q := range f.home.queues {
		roots[q.root()] = true
	}
	var add func(siblings []*quotaNode, parent string)
	add = func(siblings []*quotaNode, parent string) {
		hasWeights := slices.ContainsFunc(siblings, func(qn *quotaNode) bool { return qn.listed.FairSharing.Weight != nil })
		byName := func(a, b *quotaNode) int { return cmp.Compare(a.shareName, b.shareName) }
		for _, qn := range slices.SortedFunc(slices.Values(siblings), byName) {
			share := model.Share{Name: qn.shareName, Parent: parent}
			switch {
			case qn.listed.FairSharing.Weight != nil:
				share.Weight = max(0, qn.listed.FairSharing.Weight.AsApproximateFloat64())
			case hasWeights:
				share.Weight = 1
			default:
				for _, flavor := range f.home.flavors {
					share.Weight += float64(qn.totalNominal(flavor))
				}
			}
			f.State.Shares = append(f.State.Shares, share)
			add(qn.children, qn.shareName)
		}
	}
	add(slices.Collect(maps.Keys(roots)), "")
}
