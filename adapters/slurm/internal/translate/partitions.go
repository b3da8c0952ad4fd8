package translate

import (
	"fmt"
	"slices"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

type partition struct {
	record.Partition
	has map[*host]bool
}

// readPartitions takes members from both the partitions' lists and the nodes', since either may be missing.
func (t *translator) readPartitions() error {
	t.partitions = map[string]*partition{}
	for _, p := range t.Partitions {
		hosts, err := t.hostsIn(p.Nodes)
		if err != nil {
			return fmt.Errorf("partition %s: %w", p.Name, err)
		}
		t.partitions[p.Name] = &partition{p, map[*host]bool{}}
		for _, h := range hosts {
			t.partitions[p.Name].has[h] = true
		}
	}
	for _, h := range t.hosts {
		for _, name := range h.Partitions {
			if t.partitions[name] == nil {
				t.partitions[name] = &partition{record.Partition{Name: name}, map[*host]bool{}}
			}
			t.partitions[name].has[h] = true
		}
	}
	for name, p := range t.partitions {
		members := partsOf(slices.DeleteFunc(slices.Clone(t.hosts), func(h *host) bool { return !p.has[h] }))
		if len(members) == 0 {
			continue
		}
		if t.state.Queues == nil {
			t.state.Queues = map[string][]string{}
		}
		t.state.Queues[name] = names(members)
	}
	return nil
}

// hostsIn returns the known hosts of a host list.
func (f *fleet) hostsIn(list string) ([]*host, error) {
	if list == "ALL" {
		return f.hosts, nil
	}
	listed, err := hostlist.Expand(list)
	var hosts []*host
	for _, name := range listed {
		if h := f.host[name]; h != nil {
			hosts = append(hosts, h)
		}
	}
	return hosts, err
}

// open returns those of a waiting job's partitions in which it can start, or why there is none.
func (t *translator) open(job *record.Job, nodes int) (open []string, objection string) {
	var up []string
	for _, name := range job.Partitions {
		p := t.partitions[name]
		// A draining partition takes no new jobs, but starts those it has.
		if p != nil && (p.State == "DOWN" || p.State == "INACTIVE") {
			objection = fmt.Sprintf("its partition %s is %s", name, p.State)
			continue
		}
		if up = append(up, name); p == nil || p.admits(job, nodes) {
			open = append(open, name)
		}
	}
	// A QOS or a parent account can lift a partition's limits. Where none does, Slurm's reason says so.
	if open == nil {
		open = up
	}
	if open != nil {
		objection = ""
	}
	slices.Sort(open)
	return open, objection
}

func (p *partition) admits(job *record.Job, nodes int) bool {
	minutes := job.Limit.Value
	if job.MinLimit > 0 {
		minutes = int64(job.MinLimit)
	}
	return (!p.MaxTime.Set || minutes <= p.MaxTime.Value) &&
		(!p.MaxNodes.Set || int64(nodes) <= p.MaxNodes.Value) && nodes >= p.MinNodes &&
		p.AllowsAccount(job.Account) && p.AllowsQOS(job.QOS)
}

// tier is the highest of the partitions', which is where Slurm tries the job first.
func (t *translator) tier(partitions []string) int {
	tier := 0
	for _, name := range partitions {
		if p := t.partitions[name]; p != nil {
			tier = max(tier, p.Tier)
		}
	}
	return tier
}

// limit returns the job's time limit, or else the one that its partition would give it.
func (t *translator) limit(job *record.Job) (time.Duration, model.LimitKind) {
	// Backfill writes a year into a job that it starts without a limit.
	const year = 365 * 24 * 60
	limit := job.Limit
	if !limit.Set && !limit.Infinite && len(job.Partitions) > 0 && t.partitions[job.Partitions[0]] != nil {
		switch p := t.partitions[job.Partitions[0]]; {
		case p.DefaultTime.Set && !limit.Null:
			limit = p.DefaultTime
		case p.MaxTime.Set:
			limit = p.MaxTime
		}
	}
	switch {
	case limit.Infinite || limit.Null || limit.Value == year || limit.Value > 100*year:
		return 0, model.LimitUnlimited
	case !limit.Set:
		return 0, model.LimitUnset
	}
	return time.Duration(limit.Value) * time.Minute, model.LimitSet
}
