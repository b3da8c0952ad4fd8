package sim

import "dayahead/internal/scheduler"

// fairShareTree returns the root of the accounts by which the scheduler weighs fair share, or nil if it does not. All
// teams have equal shares, and so have the users of a team. It gives each job its user's account.
func (c *Cluster) fairShareTree() *scheduler.Account {
	if c.scenario.Scheduler.FairShareWeight == 0 {
		return nil
	}
	type owner struct{ team, user string }
	root := new(scheduler.Account)
	teams := map[string]*scheduler.Account{}
	users := map[owner]*scheduler.Account{}
	addTo := func(parent *scheduler.Account) *scheduler.Account {
		child := &scheduler.Account{Shares: 1, HalfLife: usageHalfLife, At: c.now}
		parent.Children = append(parent.Children, child)
		return child
	}
	for _, t := range c.byNumber {
		key := owner{t.job.Team, t.job.User}
		if teams[key.team] == nil {
			teams[key.team] = addTo(root)
		}
		if users[key] == nil {
			users[key] = addTo(teams[key.team])
		}
		t.queued.Account, t.queued.Charge = users[key], float64(t.GPUs())
	}
	root.UpdateFactors(c.now)
	return root
}
