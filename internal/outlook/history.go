package outlook

import (
	"cmp"
	"slices"
	"time"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
)

// jobKey tells jobs apart although a scheduler uses an ID again. It is saved with gob.
type jobKey struct {
	ID        string
	Submitted int64
}

func keyOf(o *model.Observed) jobKey { return jobKey{o.ID.ID, o.ID.Submitted.Unix()} }

// history has a cluster's recent jobs, which stand for the jobs to come and tell what each user has used.
type history struct {
	// jobs are in order of submission. Each has only the fields that trim keeps, and its latest run.
	jobs  []*model.Observed
	byKey map[jobKey]*model.Observed
	// lastStart is the latest start of any job.
	lastStart     time.Time
	priorityClock priorityClock
}

// trim returns what the history keeps of a job. Its priority is without what the job has gained by waiting.
func trim(o *model.Observed, rules *model.Scheduling, now time.Time) *model.Observed {
	kept := &model.Observed{
		ID: o.ID, Name: o.Name, User: o.User, Account: o.Account, QOS: o.QOS, Queues: o.Queues, LocalQueue: o.LocalQueue,
		GPUs: o.GPUs, Nodes: o.Nodes, GPUsPerNode: o.GPUsPerNode, Needs: o.Needs, MaxRacks: o.MaxRacks, GPUTypes: o.GPUTypes,
		NodeSet: o.NodeSet, Within: o.Within, Limit: o.Limit, LimitKind: o.LimitKind, Limits: o.Limits, Priority: o.Priority, Tier: o.Tier,
	}
	if rules.MaxAge > 0 {
		waited := min(max(0, cmp.Or(startOf(o), now).Sub(o.ID.Submitted)), rules.MaxAge)
		kept.Priority -= int64(float64(rules.AgeWeight) * waited.Seconds() / rules.MaxAge.Seconds())
	}
	return kept
}

// startOf returns when a job's latest run began, or the zero time if the job waits or never ran. Slurm gives a job that
// is cancelled while it waits a start, equal to its end.
func startOf(o *model.Observed) time.Time {
	neverRan := o.Phase == model.PhaseEnded && len(o.Holds) == 0 && !o.Ended.After(o.Started)
	if o.Phase == model.PhaseWaiting || neverRan {
		return time.Time{}
	}
	return o.Started
}

// add records jobs that are new, and the runs of all. It then drops the jobs that are too old or too many.
func (h *history) add(jobs []model.Observed, rules *model.Scheduling, now time.Time) {
	if h.byKey == nil {
		h.byKey = map[jobKey]*model.Observed{}
	}
	inOrder := true
	for i := range jobs {
		o := &jobs[i]
		kept := h.byKey[keyOf(o)]
		if kept == nil {
			if o.Nodes <= 0 || o.GPUsPerNode <= 0 {
				continue
			}
			// A job that is held stands for no job to come, until it is released.
			if o.Phase == model.PhaseWaiting && (!play.Competes(o) || o.ID.Submitted.Before(now.Add(-historyLength))) {
				continue
			}
			kept = trim(o, rules, now)
			inOrder = inOrder && (len(h.jobs) == 0 || !kept.ID.Submitted.Before(h.jobs[len(h.jobs)-1].ID.Submitted))
			h.byKey[keyOf(o)] = kept
			h.jobs = append(h.jobs, kept)
		}
		kept.Phase, kept.Started, kept.Ended, kept.Billing = o.Phase, startOf(o), now, o.Billing
		if o.Phase == model.PhaseEnded && !o.Ended.IsZero() {
			kept.Ended = o.Ended
		}
		if kept.Started.After(h.lastStart) {
			h.lastStart = kept.Started
		}
		kept.Holds = o.Holds[:min(1, len(o.Holds)):min(1, len(o.Holds))] // One node tells the speed of the run.
	}
	if !inOrder {
		slices.SortStableFunc(h.jobs, func(a, b *model.Observed) int { return a.ID.Submitted.Compare(b.ID.Submitted) })
	}
	for len(h.jobs) > mostPastJobs || len(h.jobs) > 0 && h.jobs[0].Ended.Before(now.Add(-historyLength)) {
		delete(h.byKey, keyOf(h.jobs[0]))
		h.jobs[0] = nil // The array would keep the job in memory.
		h.jobs = h.jobs[1:]
	}
}

func total(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}
