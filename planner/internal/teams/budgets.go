// Package teams connects the fleet to the teams' budgets. [Record] counts the GPU-hours that jobs have had,
// [BudgetsOf] says what each team may have, and [Budgets.Report] compares the two. docs/sharing.md has the rules.
package teams

import (
	"fmt"
	"maps"
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/settings"
)

// Budgets says how the site's own GPUs are divided among teams at one read. Its methods do not change Books.
type Budgets struct {
	// Books is the record of the GPU-hours that each team has used.
	Books *budget.Books
	// Terms has the fleet's size and the settings that turn a team's share into GPU-hours.
	Terms budget.Terms
	// Warnings name the clusters whose shares were asked for and cannot be used.
	Warnings []string

	config *settings.Config
	fleet  *fleet.Fleet
	// shares is the tree of teams. It is empty if there are no budgets.
	shares []model.Share
}

// BudgetsOf returns the budgets for a fleet: the configured ones, or with sharing.from_cluster the clusters' own shares. A
// cluster that could not be read counts with the GPUs and shares of its last read, so that an outage does not shrink the
// budgets.
func BudgetsOf(config *settings.Config, f *fleet.Fleet, books *budget.Books) *Budgets {
	clusters := map[string]budget.Cluster{}
	for _, c := range f.Clusters {
		clusters[c.Cluster] = budget.Cluster{GPUs: c.OwnGPUs(), Shares: c.Shares}
	}
	for _, unread := range f.LeftOut {
		clusters[unread.ID] = books.Clusters[unread.ID]
	}
	gpus := 0.0
	for _, c := range clusters {
		gpus += c.GPUs
	}
	sharing := &config.Sharing
	b := &Budgets{Books: books, config: config, fleet: f, shares: sharing.Budgets}
	b.Terms = budget.Terms{GPUs: max(1, gpus), Turn: settings.Turn(sharing), CarryOver: sharing.CarryOver}
	if sharing.FromCluster {
		b.mergeShares(clusters)
	}
	return b
}

// On reports whether there are budgets. With sharing.from_cluster there are none until some cluster has reported shares.
func (b *Budgets) On() bool { return len(b.shares) > 0 }

// mergeShares sets b.shares to one tree of teams, merged from the clusters' trees. Each cluster counts in proportion to its
// GPUs.
func (b *Budgets) mergeShares(clusters map[string]budget.Cluster) {
	var trees [][]model.Share
	var gpus []float64
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		c := clusters[name]
		err := budget.Check(c.Shares)
		switch {
		case err == nil && len(c.Shares) > 0:
			trees = append(trees, c.Shares)
			gpus = append(gpus, c.GPUs)
		case b.fleet.ClusterNamed(name) == nil: // The cycle already says that the cluster is left out.
		case err != nil:
			b.Warnings = append(b.Warnings, fmt.Sprintf("cluster %s: its shares are not used: %v", name, err))
		default:
			b.Warnings = append(b.Warnings, fmt.Sprintf("cluster %s reports no shares; list the teams under sharing.budgets", name))
		}
	}
	b.shares = budget.Merge(trees, gpus)
}

// Tree returns the tree of departments and teams. Each account that has a GPU job or hours in the books has a team in it.
func (b *Budgets) Tree() *budget.Tree {
	accounts := b.Books.Accounts()
	for _, c := range b.fleet.Clusters {
		for i := range c.Jobs {
			if o := &c.Jobs[i]; o.Phase != model.PhaseEnded && max(observed.GPUs(o), len(o.Holds)) > 0 {
				accounts = append(accounts, o.Account)
			}
		}
	}
	slices.Sort(accounts)
	return budget.NewTree(b.shares, slices.Compact(accounts))
}
