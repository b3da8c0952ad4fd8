// Package policy knows a Slurm cluster's rules for priority and preemption, and from them which of Dayahead's
// levers are safe for a job. It runs nothing. docs/safety.md explains the rules to administrators.
package policy

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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

	AcceptPreemptions, PassHigherQOS bool
}

// Policy is one cluster's rules, as they were read. It is safe for concurrent use.
type Policy struct {
	Input
	qos        map[string]record.QOS
	partitions map[string]record.Partition

	// preemptType and mode are the cluster's PreemptType and PreemptMode. preemptType is empty if nothing preempts.
	preemptType string
	mode        []string
	// exemptAbove is min_exempt_priority, if that is set.
	exemptAbove   record.Number
	youngestFirst bool
	// byPriority says that a job preempts one of another QOS or tier only if its own priority is higher.
	byPriority bool
	// preempting has the QOS or the partitions whose jobs may preempt others.
	preempting map[string]bool
	// levels has how far below the top each QOS stands by preemption.
	levels map[string]int

	// Doubt names a setting that is not modelled, or could not be read. No lever is safe under it.
	Doubt *Refusal
	// noSwitch says why there can be no dead-man switch, without which nothing may stay in force.
	noSwitch *Refusal
	// Assumption says what was taken for granted for want of the settings, if anything.
	Assumption string
}

// The values of PreemptType.
const (
	byQOS       = "preempt/qos"
	byPartition = "preempt/partition_prio"
)

// New reads the rules.
func New(in Input) *Policy {
	p := &Policy{Input: in, qos: map[string]record.QOS{}, partitions: map[string]record.Partition{}, preempting: map[string]bool{}}
	for _, q := range in.QOS {
		p.qos[q.Name] = q
	}
	for _, partition := range in.Partitions {
		p.partitions[partition.Name] = partition
	}
	if in.Settings == nil {
		p.assumeSettings()
	} else {
		p.readSettings()
	}
	p.findPreempting()
	p.byPriority = p.hasPriorityMode()
	p.levels = p.findLevels()
	p.noSwitch = p.refuseSwitch()
	if len(p.preempting) == 0 {
		p.Assumption = ""
	}
	needsQOS := p.preemptType == byQOS || !in.PassHigherQOS
	if in.ErrQOS != nil && in.Settings != nil && needsQOS {
		p.Doubt = &Refusal{"the cluster's QOS cannot be read: " + in.ErrQOS.Error(), `check that "sacctmgr show qos" works for Dayahead's user`}
	}
	return p
}

// assumeSettings goes by the QOS and the partitions alone.
func (p *Policy) assumeSettings() {
	hasMode := func(partition record.Partition) bool { return stopOf(partition.PreemptMode) != "" }
	switch {
	case slices.ContainsFunc(p.QOS, func(q record.QOS) bool { return len(q.Preempt) > 0 }):
		p.preemptType, p.mode = byQOS, []string{"REQUEUE"}
		p.Assumption = "Slurm's settings are not known; since a QOS lists others to preempt, PreemptType=preempt/qos and PreemptMode=REQUEUE are assumed"
	case slices.ContainsFunc(p.Partitions, hasMode):
		p.preemptType = byPartition
		p.Assumption = "Slurm's settings are not known; since a partition has a PreemptMode, PreemptType=preempt/partition_prio is assumed"
	}
}

func (p *Policy) readSettings() {
	p.mode = p.list("PreemptMode")
	switch kind := p.Settings["PreemptType"]; kind {
	case "", "preempt/none":
	case byQOS, byPartition:
		p.preemptType = kind
	default:
		p.doubtSetting("PreemptType=" + kind)
	}
	p.checkMode("PreemptMode=", p.mode)
	if p.preemptType == "" {
		return
	}
	for _, q := range p.QOS {
		p.checkMode("QOS "+q.Name+" with PreemptMode=", q.PreemptMode)
	}
	for _, partition := range p.Partitions {
		p.checkMode("partition "+partition.Name+" with PreemptMode=", partition.PreemptMode)
	}
	p.youngestFirst = slices.Contains(p.list("SchedulerParameters"), "PREEMPT_YOUNGEST_FIRST") // Its place before 23.02.
	for _, parameter := range p.list("PreemptParameters") {
		name, value, _ := strings.Cut(strings.ToLower(parameter), "=")
		number, err := strconv.ParseInt(value, 10, 64)
		switch {
		case name == "min_exempt_priority" && err == nil:
			p.exemptAbove = record.Number{Value: number, Set: true}
		case name == "youngest_first":
			p.youngestFirst = true
		case !slices.Contains([]string{"reclaim_licenses", "reorder_count", "send_user_signal", "strict_order", "suspend_grace_time"}, name):
			p.doubtSetting("PreemptParameters=" + strings.ToLower(parameter))
		}
	}
}

// EnforcesLimits reports whether the settings make Slurm hold jobs to the limits of associations and QOS.
func (in *Input) EnforcesLimits() bool {
	return slices.Contains(in.list("AccountingStorageEnforce"), "LIMITS")
}

// list returns the words of a setting, in capitals.
func (in *Input) list(key string) []string {
	return strings.FieldsFunc(strings.ToUpper(in.Settings[key]), func(r rune) bool { return r == ',' || r == ' ' })
}

func (p *Policy) checkMode(setting string, mode []string) {
	for _, word := range mode {
		if !slices.Contains([]string{"OFF", "CLUSTER", "DISABLED", "CANCEL", "REQUEUE", "SUSPEND", "GANG", "WITHIN", "PRIORITY"}, word) {
			p.doubtSetting(setting + word)
		}
	}
}

func (p *Policy) doubtSetting(setting string) {
	p.Doubt = &Refusal{fmt.Sprintf("Dayahead does not know what %s does", setting), "a newer Dayahead may know it"}
}

func (p *Policy) findPreempting() {
	switch p.preemptType {
	case byQOS:
		for _, q := range p.QOS {
			if p.isWithin(q.Name) || slices.ContainsFunc(q.Preempt, func(victim string) bool { return p.qosStop(victim) != "" }) {
				p.preempting[q.Name] = true
			}
		}
	case byPartition:
		hosts := map[string]map[string]bool{}
		for _, partition := range p.Partitions {
			hosts[partition.Name] = hostsOf(partition)
		}
		for _, upper := range p.Partitions {
			for _, lower := range p.Partitions {
				if upper.Tier > lower.Tier && p.partitionStop(lower.Name) != "" && shareHosts(hosts[upper.Name], hosts[lower.Name]) {
					p.preempting[upper.Name] = true
				}
			}
		}
	}
}

// hostsOf returns nil, which stands for all hosts, if the partition's list is ALL or cannot be read.
func hostsOf(partition record.Partition) map[string]bool {
	names, err := hostlist.Expand(partition.Nodes)
	if err != nil || partition.Nodes == "ALL" {
		return nil
	}
	hosts := make(map[string]bool, len(names))
	for _, name := range names {
		hosts[name] = true
	}
	return hosts
}

func shareHosts(a, b map[string]bool) bool {
	return a == nil || b == nil || slices.ContainsFunc(slices.Collect(maps.Keys(a)), func(host string) bool { return b[host] })
}
