package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dayahead/adapters/slurm/internal/record"
)

// assumeSettings infers PreemptType and PreemptMode from the QOS and the partitions, when the settings are not
// known.
func (p *Policy) assumeSettings() {
	hasMode := func(partition record.Partition) bool { return stopMethodOf(partition.PreemptMode) != "" }
	switch {
	case slices.ContainsFunc(p.QOS, func(q record.QOS) bool { return len(q.Preempt) > 0 }):
		p.preemptType = byQOS
		p.clusterMode = []string{"REQUEUE"}
		p.Assumption = "Slurm's settings are not known; since a QOS lists others to preempt, PreemptType=preempt/qos and PreemptMode=REQUEUE are assumed"
	case slices.ContainsFunc(p.Partitions, hasMode):
		p.preemptType = byPartition
		p.Assumption = "Slurm's settings are not known; since a partition has a PreemptMode, PreemptType=preempt/partition_prio is assumed"
	}
}

// readSettings reads the settings for preemption. For any value that Dayahead does not know it sets Doubt, which
// turns all levers off.
func (p *Policy) readSettings() {
	p.clusterMode = p.settingWords("PreemptMode")
	switch kind := p.Settings["PreemptType"]; kind {
	case "", "preempt/none":
	case byQOS, byPartition:
		p.preemptType = kind
	default:
		p.doubtSetting("PreemptType=" + kind)
	}
	p.checkMode("PreemptMode=", p.clusterMode)
	if p.preemptType == "" {
		return
	}
	for _, q := range p.QOS {
		p.checkMode("QOS "+q.Name+" with PreemptMode=", q.PreemptMode)
	}
	for _, partition := range p.Partitions {
		p.checkMode("partition "+partition.Name+" with PreemptMode=", partition.PreemptMode)
	}
	// Before 23.02, youngest_first was among the SchedulerParameters.
	p.youngestFirst = slices.Contains(p.settingWords("SchedulerParameters"), "PREEMPT_YOUNGEST_FIRST")
	for _, parameter := range p.settingWords("PreemptParameters") {
		name, value, _ := strings.Cut(strings.ToLower(parameter), "=")
		number, err := strconv.ParseInt(value, 10, 64)
		switch {
		case name == "min_exempt_priority" && err == nil:
			p.exemptAbove = record.Number{Value: number, Set: true}
		case name == "youngest_first":
			p.youngestFirst = true
		case !slices.Contains(harmlessPreemptParameters, name):
			p.doubtSetting("PreemptParameters=" + strings.ToLower(parameter))
		}
	}
}

// EnforcesLimits reports whether the settings make Slurm hold jobs to the limits of associations and QOS.
func (in *Input) EnforcesLimits() bool {
	return slices.Contains(in.settingWords("AccountingStorageEnforce"), "LIMITS")
}

// settingWords returns the words of a setting's value, in capitals.
func (in *Input) settingWords(key string) []string {
	return strings.FieldsFunc(strings.ToUpper(in.Settings[key]), func(r rune) bool { return r == ',' || r == ' ' })
}

// checkMode sets Doubt if a PreemptMode has an unknown word. setting is what stands before the word in the message.
func (p *Policy) checkMode(setting string, mode []string) {
	for _, word := range mode {
		if !slices.Contains(knownPreemptModes, word) {
			p.doubtSetting(setting + word)
		}
	}
}

// doubtSetting turns all levers off because of a setting that Dayahead does not know.
func (p *Policy) doubtSetting(setting string) {
	p.Doubt = &Refusal{fmt.Sprintf("Dayahead does not know what %s does", setting), "a newer Dayahead may know it"}
}

var (
	// knownPreemptModes are the words of a PreemptMode whose effect Dayahead knows.
	knownPreemptModes = []string{"OFF", "CLUSTER", "DISABLED", "CANCEL", "REQUEUE", "SUSPEND", "GANG", "WITHIN", "PRIORITY"}
	// harmlessPreemptParameters are the PreemptParameters that have no bearing on whether a lever is safe.
	// reclaim_licenses is not among them: with it a job preempts others on nodes that it cannot use.
	harmlessPreemptParameters = []string{"reorder_count", "send_user_signal", "strict_order", "suspend_grace_time"}
)
