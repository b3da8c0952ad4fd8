package translate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

// partition is a partition with the set of its hosts, which are nodes as Slurm knows them.
type partition struct {
	record.Partition
	// members is nil for the partition that stands in for those that are not known.
	members  map[*host]bool
	topology *notation.Topology
}

// newPartition returns a partition with no hosts yet. It has the cluster's settings where it has none of its own.
func (t *translator) newPartition(p record.Partition) *partition {
	p.Sizing = p.Or(record.SizingOf(t.Policy.Settings))
	p.Exclusive = p.Exclusive || t.Policy.Settings["SelectType"] == "select/linear"
	return &partition{Partition: p, members: map[*host]bool{}}
}

// partitionNamed returns a partition, or one with all hosts and the cluster's settings if the name is not known.
func (t *translator) partitionNamed(name string) *partition {
	return cmp.Or(t.partitions[name], t.anyPartition)
}

func (p *partition) has(h *host) bool { return p.members == nil || p.members[h] }

// cpusOn returns how many of a host's CPUs the partition's jobs may have together, or 0 if they may have all.
func (p *partition) cpusOn(h *host) int {
	bySockets := p.MaxCPUsPerSocket * h.Sockets
	if most := min(cmp.Or(p.MaxCPUsPerNode, h.CPUs), cmp.Or(bySockets, h.CPUs)); most < h.CPUs {
		return most
	}
	return 0
}

// cpusResource names the resource by which a state counts those CPUs.
func (p *partition) cpusResource() string { return "CPUs of partition " + p.Name }

// milliCPUs returns how much of a node a job takes up with so many CPUs. Under OverSubscribe=FORCE:4, or YES:4 if the job
// is willing, it takes up a quarter of each.
func (p *partition) milliCPUs(cpus int, willing bool) int64 {
	if p.JobsPerCPU > 1 && (p.Forced || willing) {
		return milli(cpus) / int64(p.JobsPerCPU)
	}
	return milli(cpus)
}

// readPartitions fills t.partitions and the state's queues. It takes the members both from the partitions' lists of
// nodes and from the nodes' lists of partitions, since either may be missing.
func (t *translator) readPartitions() error {
	t.partitions = map[string]*partition{}
	t.parents = t.parentAccounts()
	t.anyPartition = t.newPartition(record.Partition{})
	t.anyPartition.members = nil
	for _, p := range t.Partitions {
		hosts, err := t.hostsIn(p.Nodes)
		if err != nil {
			return fmt.Errorf("partition %s: %w", p.Name, err)
		}
		t.partitions[p.Name] = t.newPartition(p)
		for _, h := range hosts {
			t.partitions[p.Name].members[h] = true
		}
	}
	for _, h := range t.hosts {
		for _, name := range h.Partitions {
			if t.partitions[name] == nil {
				t.partitions[name] = t.newPartition(record.Partition{Name: name})
			}
			t.partitions[name].members[h] = true
		}
	}
	for name, p := range t.partitions {
		// The state has a node for each type of GPU in a host, and none for a host without GPUs.
		members := modelNodesOf(slices.DeleteFunc(slices.Clone(t.hosts), func(h *host) bool { return !p.members[h] }))
		if len(members) == 0 {
			continue
		}
		if t.state.Queues == nil {
			t.state.Queues = map[string][]string{}
		}
		t.state.Queues[name] = nodeNames(members)
	}
	return nil
}

// hostsIn returns the known hosts of a host list.
func (f *fleet) hostsIn(list string) ([]*host, error) {
	if list == "ALL" {
		return f.allHosts()
	}
	listed, err := hostlist.Expand(list)
	var hosts []*host
	for _, name := range listed {
		if h := f.hostByName[name]; h != nil {
			hosts = append(hosts, h)
		}
	}
	return hosts, err
}

// usablePartitions returns those of a waiting job's partitions in which it can start on so many nodes, in sorted
// order. If all are down, it returns the reason to leave the job alone.
func (t *translator) usablePartitions(job *record.Job, nodes int) (usable []string, whyNot string) {
	var up []string
	for _, name := range job.Partitions {
		p := t.partitions[name]
		// A draining partition takes no new jobs, but starts those it has.
		if p != nil && (p.State == "DOWN" || p.State == "INACTIVE") {
			whyNot = fmt.Sprintf("its partition %s is %s", name, p.State)
			continue
		}
		up = append(up, name)
		if p == nil || t.admits(p, job, nodes) && p.isOpenTo(job) {
			usable = append(usable, name)
		}
	}
	// If no partition seems to admit the job, a QOS may lift their limits, so all that are up
	// count. If the job really cannot start, Slurm's reason for its wait says so.
	if usable == nil {
		usable = up
	}
	if usable != nil {
		whyNot = ""
	}
	slices.Sort(usable)
	return usable, whyNot
}

// admits reports whether the partition's own limits on time, nodes, accounts and QOS let the job run in it.
func (t *translator) admits(p *partition, job *record.Job, nodes int) bool {
	minutes := job.Limit.Value
	if job.Limit.Infinite {
		minutes = math.MaxInt64
	}
	if job.MinLimit > 0 {
		// With --time-min, Slurm may shorten the job's limit to that.
		minutes = int64(job.MinLimit)
	}
	return (!p.MaxTime.Set || minutes <= p.MaxTime.Value) &&
		(!p.MaxNodes.Set || int64(nodes) <= p.MaxNodes.Value) && nodes >= p.MinNodes &&
		t.allowsAccount(p, job.Account) && p.AllowsQOS(job.QOS)
}

// tier returns the highest PriorityTier of the partitions, which is where Slurm tries a job first.
func (t *translator) tier(partitions []string) int {
	tier := 0
	for _, name := range partitions {
		if p := t.partitions[name]; p != nil {
			tier = max(tier, p.Tier)
		}
	}
	return tier
}

// timeLimit returns the job's time limit, or else the one that its first partition would give it.
func (t *translator) timeLimit(job *record.Job) (time.Duration, model.LimitKind) {
	// Backfill writes a limit of one year, in minutes, into a job that it starts without a limit.
	const year = 365 * 24 * 60
	limit := job.Limit
	if !limit.Set && !limit.Infinite && len(job.Partitions) > 0 && t.partitions[job.Partitions[0]] != nil {
		p := t.partitions[job.Partitions[0]]
		switch {
		// Slurm 22.05 writes null for both an unset and an unlimited time, so null is not given the default.
		case p.DefaultTime.Set && !limit.Null:
			limit = p.DefaultTime
		case p.MaxTime.Set:
			limit = p.MaxTime
		}
	}
	// With --time-min, Slurm cuts a limit that is too long for the partition.
	if longest := t.partitionNamed(cmp.Or(job.Partitions...)).MaxTime; job.MinLimit > 0 && len(job.Partitions) == 1 &&
		longest.Set && (limit.Infinite || limit.Value > longest.Value) && isWaiting(job) {
		limit = longest
	}
	switch {
	case limit.Infinite || limit.Null || limit.Value == year || limit.Value > 100*year:
		return 0, model.LimitUnlimited
	case !limit.Set:
		return 0, model.LimitUnset
	}
	return time.Duration(limit.Value) * time.Minute, model.LimitSet
}
