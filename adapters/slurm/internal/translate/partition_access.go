package translate

import (
	"slices"

	"dayahead/adapters/slurm/internal/record"
)

// parentAccounts returns the parent of each account, as far as the associations were read.
func (t *translator) parentAccounts() map[string]string {
	parents := map[string]string{}
	for _, a := range slices.Concat(t.Policy.Associations, t.Limits.Associations) {
		if a.User == "" {
			parents[a.Account] = a.Parent
		}
	}
	return parents
}

// accountAndParents returns an account and those above it.
func (t *translator) accountAndParents(account string) []string {
	accounts := []string{account}
	for parent := t.parents[account]; parent != "" && len(accounts) < maxAccountDepth; parent = t.parents[parent] {
		accounts = append(accounts, parent)
	}
	return accounts
}

// allowsAccount reports whether a partition may take an account's jobs. AllowAccounts and DenyAccounts take in the
// accounts below those that they name. Slurm reads the second only if the first is not set.
func (t *translator) allowsAccount(p *partition, account string) bool {
	accounts := t.accountAndParents(account)
	return hasAny(p.AllowAccounts, accounts...) || p.AllowsAccount(account) && !hasAny(p.DenyAccounts, accounts...)
}

// isOpenTo reports whether RootOnly, ReqResv and the job's own user and reservation let it start in the partition.
func (p *partition) isOpenTo(job *record.Job) bool {
	return (!p.RootOnly || job.User == "root") && (!p.NeedsReservation || job.Reservation != "")
}

// userInPartition is a key of translator.entered.
type userInPartition struct{ user, partition string }

// enteredPartitions returns the pairs of a user and a partition that is known to admit that user. The proof is a job of
// the user that names only that partition, since Slurm would have refused the job otherwise.
func (t *translator) enteredPartitions() map[userInPartition]bool {
	entered := map[userInPartition]bool{}
	for i := range t.Jobs {
		if job := &t.Jobs[i]; len(job.Partitions) == 1 {
			entered[userInPartition{job.User, job.Partitions[0]}] = true
		}
	}
	return entered
}

// groupsReason returns the reason to leave a waiting job alone if one of its partitions may be closed to it by
// AllowGroups, or "". Slurm accepts a job that names several partitions if any one admits its user. Of the user's groups it
// shows only that of the job, so whether the other partitions admit the user may be unknown.
func (t *translator) groupsReason(job *record.Job, partitions []string) string {
	for _, name := range partitions {
		groups := t.partitionNamed(name).AllowGroups
		if len(groups) > 0 && !hasAny(groups, job.Group, "ALL") && !t.entered[userInPartition{job.User, name}] {
			return "it is not known whether its user is in the AllowGroups of its partition " + name
		}
	}
	return ""
}
