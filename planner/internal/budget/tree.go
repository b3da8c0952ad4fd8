// Package budget keeps the time budgets: who is owed what, who has had what, and so whose turn it is.
// docs/sharing.md gives the rules.
package budget

import (
	"errors"
	"fmt"
	"slices"

	"dayahead/model"
)

// Tree divides a fleet among teams. The zero value has none.
type Tree struct {
	root   Team
	byName map[string]*Team
	// All has each parent before its teams.
	All []*Team
}

// Team is a node of the tree. Only one without Teams runs jobs.
type Team struct {
	Name   string
	Parent *Team
	Teams  []*Team
	// Account is the name under which its jobs run. It is empty for a department.
	Account string
	// Share is its part of the whole fleet.
	Share  float64
	weight float64
}

// Check returns the first fault of a list of shares.
func Check(shares []model.Share) error {
	parents := map[string]string{}
	for _, s := range shares {
		switch _, twice := parents[s.Name]; {
		case s.Name == "":
			return errors.New("a team has no name; give it that of its account or ClusterQueue")
		case twice:
			return fmt.Errorf("team %q is named twice", s.Name)
		case !(s.Weight >= 0 && s.Weight <= 1e12):
			return fmt.Errorf("team %q has the weight %g; it must not be negative or above 1e12", s.Name, s.Weight)
		}
		parents[s.Name] = s.Parent
	}
	for _, s := range shares {
		for above, steps := s.Parent, 0; above != ""; above, steps = parents[above], steps+1 {
			if _, known := parents[above]; !known {
				return fmt.Errorf("team %q lies under %q, which is not listed; add it", s.Name, above)
			}
			if steps > len(shares) {
				return fmt.Errorf("team %q lies under a team that is its own parent", s.Name)
			}
		}
	}
	return nil
}

// NewTree takes shares that have passed Check, and the accounts that have jobs or have had GPUs. An account that
// is not among the shares gets none. One that has teams of its own gets as much as the mean of them.
func NewTree(shares []model.Share, accounts []string) *Tree {
	t := &Tree{byName: make(map[string]*Team, len(shares)), root: Team{Share: 1}}
	for _, s := range shares {
		t.byName[s.Name] = &Team{Name: s.Name, Account: s.Name, weight: s.Weight}
	}
	for _, s := range shares {
		t.adopt(t.byName[s.Parent], t.byName[s.Name])
	}
	for _, account := range accounts {
		switch team := t.byName[account]; {
		case team == nil:
			t.byName[account] = t.adopt(nil, &Team{Name: Label(account), Account: account})
		case team.Teams != nil:
			t.byName[account] = t.adopt(team, &Team{Name: Itself(account), Account: account, weight: team.sum() / float64(len(team.Teams))})
		}
	}
	t.divide(&t.root)
	return t
}

// Itself names the team of the jobs that run under a department's own account.
func Itself(department string) string { return department + " (itself)" }

// Label names the team of an account, which may have no name.
func Label(account string) string {
	if account == "" {
		return "(no account)"
	}
	return account
}

func (t *Tree) adopt(parent, team *Team) *Team {
	if team.Parent = parent; parent == nil {
		parent = &t.root
	}
	parent.Teams, parent.Account = append(parent.Teams, team), ""
	return team
}

func (team *Team) sum() (weights float64) {
	for _, below := range team.Teams {
		weights += below.weight
	}
	return weights
}

func (t *Tree) divide(parent *Team) {
	sum := parent.sum()
	for _, team := range parent.Teams {
		if sum > 0 {
			team.Share = parent.Share * team.weight / sum
		}
		t.All = append(t.All, team)
		t.divide(team)
	}
}

// Of returns the team of one of the accounts that the tree was made with.
func (t *Tree) Of(account string) *Team { return t.byName[account] }

// Merge joins the trees of several clusters, each weighed by its GPUs. A team keeps its place in the first that has it.
func Merge(trees [][]model.Share, gpus []float64) []model.Share {
	var all []model.Share
	for i, shares := range trees {
		for _, team := range NewTree(shares, nil).All {
			k := slices.IndexFunc(all, func(s model.Share) bool { return s.Name == team.Name })
			if k < 0 {
				if k, all = len(all), append(all, model.Share{Name: team.Name}); team.Parent != nil {
					all[k].Parent = team.Parent.Name
				}
			}
			all[k].Weight += team.Share * gpus[i]
		}
	}
	return all
}
