package outlook

import (
	"math"
	"slices"
	"time"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
)

// scale turns waits into doublings and back. With a floor of 10 minutes, no wait is 0, 10 minutes is 1, and 30 minutes is 2.
type scale time.Duration

func (s scale) of(seconds float64) float64 {
	return math.Log2(1 + max(0, seconds)/time.Duration(s).Seconds())
}

func (s scale) wait(doublings float64) time.Duration {
	seconds := (math.Exp2(min(max(0, doublings), mostDoublings)) - 1) * time.Duration(s).Seconds()
	return time.Duration(math.Round(seconds)) * time.Second
}

// features describe a waiting job and its cluster for the correction. Times are in doublings, and counts in logarithms.
// They are saved, so a change to them is a new saved format.
type features [featureCount]float64

const (
	// The job's wait in the plays: a short one, the mean, and a long one.
	shortWait = iota
	meanWait
	longWait
	// The job's share of the cluster, its time limit, and how long it has waited.
	jobSize
	timeLimit
	waitedSoFar
	// How many jobs wait, and how many of the user's own wait ahead and run.
	queueLength
	ownAhead
	ownRunning
	// How long the user's jobs ahead would take, by their limits, on the GPUs that the user has now. Many sites limit a user's jobs.
	ownBacklog
	// The longest wait of an earlier job that is no larger and no longer. If that one cannot start, this one hardly will.
	easierJobWaits
	// The time since any job started, and whether enough GPUs are free. Both show a cluster that is being drained.
	sinceLastStart
	gpusAreFree
	featureCount
)

// queueSummary is what the features need to know of a read as a whole.
type queueSummary struct {
	*playInput
	scale scale
	// waiting counts the jobs that could start, and endless the running ones whose end is not known.
	waiting, endless int
	// oldest has the first waiting job of each size and limit, in order of submission.
	oldest []*model.Observed
	// earlier sums, for each waiting job, its user's that were submitted before it.
	earlier           map[*model.Observed]backlog
	running           map[string]userLoad
	ownGPUs, freeGPUs int
	lastStart         time.Time
}

// userLoad sums some of a user's jobs.
type userLoad struct{ jobs, gpus int }

// backlog sums some waiting jobs, each by its time limit.
type backlog struct {
	jobs       int
	gpuSeconds float64
}

func gpusOf(o *model.Observed) int { return o.Nodes * o.GPUsPerNode }

func newQueueSummary(s *playInput, h *history) *queueSummary {
	c := &queueSummary{playInput: s, scale: scale(s.Floor), running: map[string]userLoad{}, ownGPUs: max(1, s.cluster.OwnGPUs()), lastStart: h.lastStart}
	c.freeGPUs = c.ownGPUs
	var waiting []*model.Observed
	for i, j := range s.jobs {
		if j.Phase != model.PhaseWaiting {
			c.running[j.User] = userLoad{c.running[j.User].jobs + 1, c.running[j.User].gpus + gpusOf(j.Observed)}
			c.freeGPUs -= gpusOf(j.Observed)
			if gpusOf(j.Observed) > 0 && !s.work[i].isKnown() {
				c.endless++
			}
		} else if play.Competes(j.Observed) && !j.NotBefore.After(s.Now) && len(j.After) == 0 {
			waiting = append(waiting, j.Observed)
		}
	}
	c.addWaiting(waiting)
	return c
}

// addWaiting counts the jobs that could start.
func (c *queueSummary) addWaiting(jobs []*model.Observed) {
	type kind struct {
		gpus  int
		limit time.Duration
	}
	c.waiting, c.earlier = len(jobs), make(map[*model.Observed]backlog, len(jobs))
	seen, byUser := map[kind]bool{}, map[string]backlog{}
	slices.SortStableFunc(jobs, func(a, b *model.Observed) int { return a.ID.Submitted.Compare(b.ID.Submitted) })
	for _, o := range jobs {
		sum := byUser[o.User]
		c.earlier[o] = sum
		byUser[o.User] = backlog{sum.jobs + 1, sum.gpuSeconds + float64(gpusOf(o))*min(o.Limit, horizon).Seconds()}
		if own := (kind{gpusOf(o), o.Limit}); !seen[own] {
			seen[own] = true
			c.oldest = append(c.oldest, o)
		}
	}
}

// featuresOf describes a job. starts has its start in each play, in order.
func (c *queueSummary) featuresOf(o *model.Observed, starts []int64) (f features) {
	waitAt := func(i int) float64 { return c.scale.of(float64(min(starts[i], c.until) - c.Now.Unix())) }
	since := func(t time.Time) float64 { return c.scale.of(min(c.Now.Sub(t), horizon).Seconds()) }
	count := func(n int) float64 { return math.Log2(1 + float64(n)) }
	for i := range starts {
		f[meanWait] += waitAt(i) / float64(len(starts))
	}
	outer := len(starts) / 6
	f[shortWait], f[longWait] = waitAt(outer), waitAt(len(starts)-1-outer)
	f[jobSize] = math.Log2(float64(gpusOf(o)) / float64(c.ownGPUs))
	f[timeLimit] = c.scale.of(min(o.Limit, horizon).Seconds())
	f[waitedSoFar] = since(o.ID.Submitted)
	f[queueLength] = count(c.waiting)
	f[ownRunning] = count(c.running[o.User].jobs)
	f[sinceLastStart] = since(c.lastStart)
	if c.freeGPUs >= gpusOf(o) {
		f[gpusAreFree] = 1
	}
	f[ownAhead] = count(c.earlier[o].jobs)
	f[ownBacklog] = c.scale.of(c.earlier[o].gpuSeconds / float64(max(c.running[o.User].gpus, gpusOf(o))))
	for _, other := range c.oldest {
		if other == o || other.ID.Submitted.After(o.ID.Submitted) {
			break
		}
		if gpusOf(other) <= gpusOf(o) && other.Limit <= o.Limit {
			f[easierJobWaits] = since(other.ID.Submitted)
			break
		}
	}
	return f
}
