package translate

import (
	"maps"
	"slices"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// Shares returns the tree of accounts, as fair share sees it. The root, and an account with
// Fairshare=parent, are no level of it: what lies below them competes one level up. So do their own
// users, for whom such an account stays as a leaf with the sum of their shares.
func Shares(associations []record.Association) []model.Share {
	const root = "root"
	accounts, users := map[string]record.Association{}, map[string]map[string]int64{}
	for _, a := range associations {
		if a.User == "" {
			accounts[a.Account] = a
			continue
		}
		if users[a.Account] == nil {
			users[a.Account] = map[string]int64{}
		}
		if a.User != root {
			users[a.Account][a.User] = max(users[a.Account][a.User], a.Shares.Value) // a user counts once for all partitions
		}
	}
	passedOver := func(a record.Association) bool { return a.Account == root || !a.Shares.Set }
	var shares []model.Share
	for _, name := range slices.Sorted(maps.Keys(accounts)) {
		account := accounts[name]
		weight := account.Shares.Value
		if passedOver(account) {
			if len(users[name]) == 0 {
				continue
			}
			weight = 0
			for _, own := range users[name] {
				weight += own
			}
			weight = max(1, weight)
		}
		above := accounts[account.Parent]
		for steps := 0; above.Account != "" && passedOver(above) && steps < len(accounts); steps++ {
			above = accounts[above.Parent]
		}
		shares = append(shares, model.Share{Name: name, Parent: above.Account, Weight: float64(weight)})
	}
	return shares
}
