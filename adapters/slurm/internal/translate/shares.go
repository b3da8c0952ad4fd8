package translate

import (
	"maps"
	"slices"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// Shares returns the tree of accounts as fair share sees it.
//
// Fair share skips the root, and any account with Fairshare=parent: the accounts and users directly below a skipped
// account compete one level up. To stand for those users, a skipped account that has users stays in the tree as a
// leaf, with the sum of their shares as its weight.
func Shares(associations []record.Association) []model.Share {
	const root = "root"
	accounts := map[string]record.Association{}
	users := map[string]map[string]int64{} // Each user's shares, by account and then by user.
	for _, a := range associations {
		if a.User == "" {
			accounts[a.Account] = a
			continue
		}
		if users[a.Account] == nil {
			users[a.Account] = map[string]int64{}
		}
		if a.User != root {
			// A user with an association in each of several partitions counts once.
			users[a.Account][a.User] = max(users[a.Account][a.User], a.Shares.Value)
		}
	}
	isSkippedLevel := func(a record.Association) bool { return a.Account == root || !a.Shares.Set }
	var shares []model.Share
	for _, name := range slices.Sorted(maps.Keys(accounts)) {
		account := accounts[name]
		weight := account.Shares.Value
		if isSkippedLevel(account) {
			if len(users[name]) == 0 {
				continue
			}
			weight = 0
			for _, own := range users[name] {
				weight += own
			}
			weight = max(1, weight)
		}
		// Climb to the nearest account that is not skipped. The count of steps only guards against a circle.
		parent := accounts[account.Parent]
		for steps := 0; parent.Account != "" && isSkippedLevel(parent) && steps < len(accounts); steps++ {
			parent = accounts[parent.Parent]
		}
		shares = append(shares, model.Share{Name: name, Parent: parent.Account, Weight: float64(weight)})
	}
	return shares
}
