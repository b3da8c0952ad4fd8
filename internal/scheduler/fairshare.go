package scheduler

import (
	"cmp"
	"math"
	"slices"
)

// Account is a node of a fair-share tree. Jobs are charged to the leaves: a user within an account on Slurm, and a
// LocalQueue on Kueue.
type Account struct {
	// Shares counts in proportion to those of the siblings.
	Shares   float64
	Children []*Account
	// HalfLife is after how many seconds a leaf's usage counts half.
	HalfLife float64
	// Usage is the mean Charge of a leaf's running jobs up to the time At, with recent times counting more.
	Usage float64
	At    int64

	// rate is the Charge of the leaf's jobs that run now.
	rate float64
	// factor is Slurm's fair-share factor of a leaf, from 0 to 1, and load is the usage for each share.
	factor, load float64
}

// charge brings the usage up to now, and then adds to the rate.
func (a *Account) charge(rate float64, now int64) {
	if now > a.At {
		kept := math.Exp2(-float64(now-a.At) / a.HalfLife)
		a.Usage = kept*a.Usage + (1-kept)*a.rate
		a.At = now
	}
	a.rate += rate
}

// updateLoad sets the load of each account in a subtree, and returns the subtree's usage and its number of leaves.
func (a *Account) updateLoad(now int64) (usage float64, leaves int) {
	if len(a.Children) == 0 {
		a.charge(0, now)
		usage, leaves = a.Usage, 1
	}
	for _, child := range a.Children {
		childUsage, childLeaves := child.updateLoad(now)
		usage += childUsage
		leaves += childLeaves
	}
	a.load = math.Inf(1)
	if a.Shares > 0 {
		a.load = usage / a.Shares
	}
	return usage, leaves
}

// UpdateFactors ranks the leaves as Slurm's Fair Tree does. All users of an account that has used less for its shares
// come before all users of its siblings. Of four users, the first gets the factor 1 and the last 0.25.
func (a *Account) UpdateFactors(now int64) {
	_, leaves := a.updateLoad(now)
	ranked := 0
	var rank func(siblings []*Account)
	rank = func(siblings []*Account) {
		siblings = slices.SortedStableFunc(slices.Values(siblings), func(x, y *Account) int { return cmp.Compare(x.load, y.load) })
		for len(siblings) > 0 {
			// Siblings of equal load tie: leaves get one factor, and the children of accounts are ranked together.
			factor := float64(leaves-ranked) / float64(leaves)
			var children []*Account
			for load := siblings[0].load; len(siblings) > 0 && cmp.Compare(siblings[0].load, load) == 0; siblings = siblings[1:] {
				if len(siblings[0].Children) == 0 {
					siblings[0].factor = factor
					ranked++
				}
				children = append(children, siblings[0].Children...)
			}
			rank(children)
		}
	}
	rank(a.Children)
}
