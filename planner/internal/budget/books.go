package budget

import (
	"maps"
	"slices"
	"time"

	"dayahead/model"
)

// Books record the use of the site's own GPUs over a sliding window. They are stored as JSON.
// Amounts are GPU-hours, and times are seconds since 1970.
//
// Call Open once. Then, at each read, call RecordRuns for each cluster and FinishRead once.
type Books struct {
	// Charged and Free are the teams' hours, by the scheduler's account.
	Charged Tally `json:"charged"`
	Free    Tally `json:"free"`
	// Short is the hours of short jobs, by pool. They are in Charged or Free too.
	Short Tally `json:"short"`
	// ShortOn gives, by node, when a short job last ran there.
	ShortOn map[string]int64 `json:"short_on"`
	// Fleet is the hours of the whole fleet by what the GPUs did, such as "held": the JSON names of the fields of Sample.
	Fleet Tally `json:"fleet"`
	// Waits counts jobs, not hours: their first starts, by size and length of wait.
	Waits Tally `json:"waits"`
	// Jobs has an entry for each job that has not been seen to end, by Run.Job.
	Jobs     map[string]*JobEntry `json:"jobs"`
	Clusters map[string]Cluster   `json:"clusters"`
	// At is the time of the last FinishRead, and Last the fleet as it was then.
	At   int64  `json:"at"`
	Last Sample `json:"last"`

	// window is in seconds.
	window int64
}

// Cluster is what the books keep of a cluster, so that it is known even while the cluster cannot be read.
type Cluster struct {
	// Noted is when the cluster was last read.
	Noted int64 `json:"noted"`
	// Closed is the time up to which all its ended jobs have been counted.
	Closed int64 `json:"closed"`
	// GPUs is the number of the cluster's GPUs, without rented pools.
	GPUs float64 `json:"gpus"`
	// Shares are the scheduler's own weights of the teams.
	Shares []model.Share `json:"shares,omitzero"`
	// readSinceLoad is false until the cluster's first RecordRuns after the books came from the store.
	readSinceLoad bool
}

// JobEntry says how a job's hours are counted, and how far they have been.
type JobEntry struct {
	Cluster string `json:"cluster"`
	// Charge is set by the planner. Hours are charged unless it is model.Free.
	Charge model.Charge `json:"charge,omitzero"`
	// Started is the start of the job's latest run, which has been counted up to Until.
	Started int64 `json:"started,omitzero"`
	Until   int64 `json:"until,omitzero"`
	// listed marks, during one RecordRuns, a job that the read shows as not ended.
	listed bool
}

// Run is what one read shows of a job.
type Run struct {
	// Job identifies the job among those of all clusters. Account is the scheduler's name for its team.
	Job, Account string
	// Submitted is when the job began to wait, and Started when its latest run began. Started is zero for a job that has
	// none of the site's own GPUs.
	Submitted, Started time.Time
	// Ended is zero for a job that has not ended.
	Ended time.Time
	// GPUs is how many of the site's own the run holds, in Pool.
	GPUs int
	Pool string
	// ShortOn has the nodes of a short job, and is nil for any other.
	ShortOn []string
	// First is set if the job has not run before.
	First bool
}

// Open readies new or stored books for use, with a window of the given length.
func (b *Books) Open(window time.Duration) {
	b.window = max(1, int64(window/time.Second))
	for _, t := range [...]*Tally{&b.Charged, &b.Free, &b.Short, &b.Fleet, &b.Waits} {
		if *t == nil {
			*t = Tally{}
		}
	}
	if b.Jobs == nil {
		b.Jobs = map[string]*JobEntry{}
	}
	if b.Clusters == nil {
		b.Clusters = map[string]Cluster{}
	}
	if b.ShortOn == nil {
		b.ShortOn = map[string]int64{}
	}
}

// bucketWidth is in seconds.
func (b *Books) bucketWidth() int64 { return max(1, b.window/bucketsPerWindow) }

// RecordRuns counts the hours of a cluster's runs up to now. No hour is counted twice, however often a run is recorded.
//
// withAccounting says that runs includes every job that has ended since the last such read. Such a read also counts the
// jobs that began and ended between two reads, and drops the entries of ended jobs.
func (b *Books) RecordRuns(cluster string, runs []Run, now time.Time, withAccounting bool) {
	c := b.Clusters[cluster]
	windowStart := now.Unix() - b.window
	// After a whole window without accounting, old entries are dropped too, or the books would grow without end.
	dropsEntries := withAccounting || c.Closed <= windowStart
	for i := range runs {
		run := &runs[i]
		entry := b.Jobs[run.Job]
		switch {
		case run.Ended.IsZero() || run.Ended.Unix() > now.Unix():
			if entry == nil {
				entry = &JobEntry{Cluster: cluster}
				b.Jobs[run.Job] = entry
			}
			// The stored books do not say how a run was charged that began after they were stored. Take it as charged,
			// since a charged run is owed its minimum runtime.
			if !c.readSinceLoad && c.Noted > 0 && run.Started.Unix() >= c.Noted {
				entry.Charge = model.Charged
			}
			entry.listed = dropsEntries // Only the drop below needs the mark, and clears it again.
			b.countRun(entry, run, now.Unix())
		case entry != nil: // A known job has ended.
			b.countRun(entry, run, run.Ended.Unix())
		case withAccounting && run.Ended.Unix() > c.Closed: // The job began and ended between two reads, and needs no entry.
			b.countRun(new(JobEntry), run, run.Ended.Unix())
		}
	}
	c.Noted = now.Unix()
	c.readSinceLoad = true
	if withAccounting {
		c.Closed = c.Noted
	}
	b.Clusters[cluster] = c
	if dropsEntries {
		maps.DeleteFunc(b.Jobs, func(_ string, entry *JobEntry) bool {
			gone := entry.Cluster == cluster && !entry.listed && (withAccounting || entry.Until <= windowStart)
			entry.listed = false
			return gone
		})
	}
}

// countRun adds the hours of a run that its job's entry does not cover yet, up to a time.
func (b *Books) countRun(entry *JobEntry, run *Run, until int64) {
	started := run.Started.Unix()
	if run.Started.IsZero() || started < entry.Started {
		return
	}
	if started > entry.Started {
		entry.Started = started
		entry.Until = started
		if run.First && !run.Submitted.IsZero() {
			b.countWait(run)
		}
	}
	from := max(entry.Until, until-b.window)
	hours := b.Charged
	if entry.Charge == model.Free {
		hours = b.Free
	}
	hours.addRate(run.Account, from, until, b.bucketWidth(), float64(run.GPUs))
	if run.ShortOn != nil {
		b.Short.addRate(run.Pool, from, until, b.bucketWidth(), float64(run.GPUs))
	}
	for _, node := range run.ShortOn {
		b.ShortOn[node] = max(b.ShortOn[node], until)
	}
	entry.Until = max(entry.Until, until)
}

// FinishRead ends one read, after RecordRuns for each cluster. It records the state of the fleet, and drops what is too old
// to keep.
func (b *Books) FinishRead(now time.Time, fleet Sample) {
	b.countFleet(now.Unix(), fleet)
	b.At = now.Unix()
	for _, t := range [...]Tally{b.Short, b.Fleet, b.Waits} {
		t.dropBefore(b.At - b.window)
	}
	b.Charged.dropBefore(b.At - windowsKept*b.window)
	b.Free.dropBefore(b.At - windowsKept*b.window)
	maps.DeleteFunc(b.ShortOn, func(_ string, at int64) bool { return at <= b.At-b.window })
}

// Accounts returns the accounts that have hours in the books, sorted.
func (b *Books) Accounts() []string {
	accounts := slices.AppendSeq(slices.Collect(maps.Keys(b.Charged)), maps.Keys(b.Free))
	slices.Sort(accounts)
	return slices.Compact(accounts)
}
