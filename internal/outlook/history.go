package outlook

import (
	"cmp"
	"math"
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
	lastStart time.Time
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
		kept.Phase, kept.Started, kept.Ended = o.Phase, startOf(o), now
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
		h.jobs = h.jobs[1:]
	}
}

// meanGPUs returns how many GPUs a past job's run adds to a mean over time in which each half-life ago counts half.
func meanGPUs(o *model.Observed, now time.Time, halfLife time.Duration) float64 {
	if o.Started.IsZero() {
		return 0
	}
	weightAt := func(t time.Time) float64 { return math.Exp2(-max(0, now.Sub(t)).Seconds() / halfLife.Seconds()) }
	return float64(o.Nodes*o.GPUsPerNode) * max(0, weightAt(o.Ended)-weightAt(o.Started))
}

// fairShare returns the half-life of usage, and on Slurm what each user has used.
func (h *history) fairShare(rules *model.Scheduling, now time.Time) (halfLife time.Duration, usage map[play.User]float64) {
	if len(rules.LocalQueues) > 0 {
		return h.fitHalfLife(rules.LocalQueues, now), nil
	}
	halfLife = cmp.Or(rules.UsageHalfLife, longestHalfLife)
	if rules.FairShareWeight == 0 {
		return halfLife, nil
	}
	usage = map[play.User]float64{}
	for _, o := range h.jobs {
		usage[play.User{Account: o.Account, Name: o.User}] += meanGPUs(o, now, halfLife) * play.UsageFactor(rules, o)
	}
	return halfLife, usage
}

// fitHalfLife returns the half-life with which the past runs come closest to the usage that Kueue reports. Kueue's own
// setting cannot be read through the API.
func (h *history) fitHalfLife(reported map[string]model.LocalQueue, now time.Time) (best time.Duration) {
	leastError := math.Inf(1)
	for halfLife := longestHalfLife; halfLife >= shortestHalfLife; halfLife = halfLife * 2 / 3 {
		usage := map[string]float64{}
		for _, o := range h.jobs {
			usage[o.LocalQueue] += meanGPUs(o, now, halfLife)
		}
		var errors []float64
		for name, queue := range reported {
			errors = append(errors, math.Abs(usage[name]-queue.Usage))
		}
		slices.Sort(errors) // The sum must not depend on the order of the map.
		if sum := total(errors); sum < leastError {
			best, leastError = halfLife, sum
		}
	}
	return best
}

func total(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}
