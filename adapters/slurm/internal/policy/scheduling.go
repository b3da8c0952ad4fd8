package policy

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// Scheduling returns the rules by which Slurm orders and starts jobs. Where the settings are not known, as through
// slurmrestd, it has only the preemptions that the QOS and the partitions show.
func (p *Policy) Scheduling() model.Scheduling {
	duration := func(key string) time.Duration {
		return time.Duration(record.ParseSeconds(p.Settings[key]).Value) * time.Second
	}
	s := model.Scheduling{
		AgeWeight: int64(p.priorityWeight("PriorityWeightAge")), MaxAge: duration("PriorityMaxAge"),
		FairShareWeight: int64(p.priorityWeight("PriorityWeightFairShare")), UsageHalfLife: duration("PriorityDecayHalfLife"),
		PriorityPeriod:   duration("PriorityCalcPeriod"),
		NoBackfill:       p.Settings["SchedulerType"] == "sched/builtin" || p.schedulerParameter("bf_interval") < 0,
		BackfillInterval: time.Duration(max(0, p.schedulerParameter("bf_interval"))) * time.Second,
		BackfillDepth:    p.schedulerParameter("bf_max_job_test"),
		BackfillWindow:   time.Duration(p.schedulerParameter("bf_window")) * time.Minute,
		PreemptsByQueue:  p.preemptType == byPartition,
	}
	if s.BackfillWindow == 0 && p.Settings != nil {
		s.BackfillWindow = defaultBackfillWindow
	}
	for _, q := range p.QOS {
		if q.UsageFactor != nil && *q.UsageFactor != 1 {
			if s.UsageFactors == nil {
				s.UsageFactors = map[string]float64{}
			}
			s.UsageFactors[q.Name] = *q.UsageFactor
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.preemptees)) {
		method := p.qosStopMethod(name)
		if s.PreemptsByQueue {
			method = p.partitionStopMethod(name)
		}
		// A suspended job keeps its GPUs, so no job gains any by that.
		if method != "SUSPEND" {
			s.Preemptees = append(s.Preemptees, model.Preemptee{Name: name, By: p.preemptedBy[name], Cancels: method == "CANCEL"})
		}
	}
	return s
}

// defaultBackfillWindow is Slurm's default for bf_window.
const defaultBackfillWindow = 24 * time.Hour

// schedulerParameter returns the number that one of the SchedulerParameters has, or zero.
func (p *Policy) schedulerParameter(name string) int {
	for _, word := range p.settingWords("SchedulerParameters") {
		if value, found := strings.CutPrefix(word, strings.ToUpper(name)+"="); found {
			number, _ := strconv.ParseInt(value, 10, 32) // Slurm, too, falls back on its default.
			return int(number)
		}
	}
	return 0
}
