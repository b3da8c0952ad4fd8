// Package policy knows a Slurm cluster's rules for priority and preemption, and from them which of Dayahead's
// levers are safe for a job. It runs nothing. Start at [New], which reads the rules, and [Policy.Refuse], which
// judges a lever. docs/safety.md explains the rules to administrators.
package policy

import (
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
)

// Input is what a policy is made from.
type Input struct {
	// Settings are those of "scontrol show config". They are nil for slurmrestd and saved output, which do not tell them.
	Settings   map[string]string
	QOS        []record.QOS
	Partitions []record.Partition
	// ErrQOS says why the QOS of a cluster with accounting could not be read.
	ErrQOS error
	// Associations are read only if the settings enforce limits. ErrAssociations says why they could not be.
	Associations    []record.Association
	ErrAssociations error

	// AcceptPreemptions and PassHigherQOS are the site's choices. The first allows levers that could lead to a
	// preemption. The second lets Dayahead help a job past those of a higher QOS.
	AcceptPreemptions, PassHigherQOS bool
}

// Policy is one cluster's rules, as they were read. It is safe for concurrent use.
type Policy struct {
	Input
	qosByName       map[string]record.QOS
	partitionByName map[string]record.Partition
	// hostsByPartition has each partition's hosts, as hostsIn gives them. It is filled only if partitions
	// decide who preempts.
	hostsByPartition map[string]map[string]bool

	// preemptType and clusterMode are the cluster's PreemptType and PreemptMode. preemptType is empty if nothing preempts.
	preemptType string
	clusterMode []string
	// exemptAbove is min_exempt_priority, if that is set: a job of a higher priority is never preempted.
	exemptAbove record.Number
	// youngestFirst is true if Slurm picks as victims the jobs that started last.
	youngestFirst bool
	// byPriority says that a job preempts one of another QOS or tier only if its own priority is higher.
	byPriority bool
	// preemptors names the QOS or the partitions whose jobs may preempt others, and preemptees those whose jobs may be
	// preempted.
	preemptors, preemptees map[string]bool
	// preemptedBy lists the preemptors of each preemptee.
	preemptedBy map[string][]string
	// levels has each QOS's level in the order of preemption, where 0 is the top. See findLevels.
	levels map[string]int

	// Doubt names a setting that Dayahead does not model, or could not read. If it is not nil, no lever is safe.
	Doubt *Refusal
	// noSwitch says why there can be no dead-man switch, without which no write may stay in force. It is nil if
	// there can be one.
	noSwitch *Refusal
	// Assumption is a warning that says what was assumed because the settings are not known. It may be empty.
	Assumption string
}

// The values of PreemptType.
const (
	byQOS       = "preempt/qos"
	byPartition = "preempt/partition_prio"
)

// New works out a cluster's rules for preemption from its settings, QOS and partitions.
func New(in Input) *Policy {
	p := &Policy{
		Input:            in,
		qosByName:        map[string]record.QOS{},
		partitionByName:  map[string]record.Partition{},
		hostsByPartition: map[string]map[string]bool{},
		preemptors:       map[string]bool{},
		preemptees:       map[string]bool{},
		preemptedBy:      map[string][]string{},
	}
	for _, q := range in.QOS {
		p.qosByName[q.Name] = q
	}
	for _, partition := range in.Partitions {
		p.partitionByName[partition.Name] = partition
	}
	if in.Settings == nil {
		p.assumeSettings()
	} else {
		p.readSettings()
	}
	p.findPreemptors()
	p.byPriority = p.hasPriorityMode()
	p.levels = p.findLevels()
	p.noSwitch = p.refuseSwitch()
	if len(p.preemptors) == 0 {
		// No job preempts even under the assumed settings, so there is nothing to warn of.
		p.Assumption = ""
	}
	// The QOS matter if they decide who preempts, or if Dayahead must keep to their order.
	needsQOS := p.preemptType == byQOS || !in.PassHigherQOS
	if in.ErrQOS != nil && in.Settings != nil && needsQOS {
		p.Doubt = &Refusal{
			"the cluster's QOS cannot be read: " + in.ErrQOS.Error(), `check that "sacctmgr show qos" works for Dayahead's user`,
		}
	}
	return p
}

// findPreemptors fills p.preemptors and p.preemptees. A QOS preempts itself if it has PreemptMode=WITHIN, and each QOS
// that it lists whose jobs can be stopped. A partition preempts each one of a lower tier with which it shares a node,
// and whose jobs can be stopped.
func (p *Policy) findPreemptors() {
	add := func(preemptor, preemptee string) {
		p.preemptors[preemptor] = true
		p.preemptees[preemptee] = true
		p.preemptedBy[preemptee] = append(p.preemptedBy[preemptee], preemptor)
	}
	switch p.preemptType {
	case byQOS:
		for _, q := range p.QOS {
			if p.preemptsWithin(q.Name) {
				add(q.Name, q.Name)
			}
			for _, victim := range q.Preempt {
				if p.qosStopMethod(victim) != "" {
					add(q.Name, victim)
				}
			}
		}
	case byPartition:
		for _, partition := range p.Partitions {
			p.hostsByPartition[partition.Name] = hostsIn(partition.Nodes)
		}
		for _, upper := range p.Partitions {
			for _, lower := range p.Partitions {
				if upper.Tier > lower.Tier && p.partitionStopMethod(lower.Name) != "" &&
					shareHosts(p.hostsByPartition[upper.Name], p.hostsByPartition[lower.Name]) {
					add(upper.Name, lower.Name)
				}
			}
		}
	}
}

// hostsIn returns the hosts of a host list. It returns nil, which stands for all hosts, if the list is ALL or cannot be
// read.
func hostsIn(list string) map[string]bool {
	names, err := hostlist.Expand(list)
	if err != nil || list == "ALL" {
		return nil
	}
	hosts := make(map[string]bool, len(names))
	for _, name := range names {
		hosts[name] = true
	}
	return hosts
}

// shareHosts reports whether two results of hostsIn have a host in common.
func shareHosts(a, b map[string]bool) bool {
	for host := range a {
		if b[host] {
			return true
		}
	}
	return a == nil || b == nil
}
