package budget

import (
	"maps"
	"slices"
	"time"

	"dayahead/model"
)

// bucketsPerWindow makes a week's buckets an hour wide.
const bucketsPerWindow = 7 * 24

// memory is for how many windows the teams' hours are kept.
const memory = 4

// Books record the use of own GPUs over a sliding window. They are stored as JSON. Amounts are GPU-hours,
// and times seconds since 1970.
type Books struct {
	// Charged and Free are by account, and Short by the pool in which short jobs ran.
	Charged Tally `json:"charged"`
	Free    Tally `json:"free"`
	Short   Tally `json:"short"`
	// ShortOn gives, by node, when a short job last ran there.
	ShortOn map[string]int64 `json:"short_on"`
	// Fleet is by the fields of Sample, and Waits counts first starts by size and wait.
	Fleet Tally `json:"fleet"`
	Waits Tally `json:"waits"`
	// Jobs are those that have not been seen to end.
	Jobs     map[string]*Account `json:"jobs"`
	Clusters map[string]Cluster  `json:"clusters"`
	// At is when they were last written in, and Last the fleet as it was then.
	At   int64  `json:"at"`
	Last Sample `json:"last"`

	window int64
}

// Cluster is what the books keep of one, also while it cannot be read.
type Cluster struct {
	// Noted is when it was last read, and Closed the time up to which its ended jobs are counted.
	Noted  int64 `json:"noted"`
	Closed int64 `json:"closed"`
	// GPUs are its own ones.
	GPUs   float64       `json:"gpus"`
	Shares []model.Share `json:"shares,omitzero"`
	// followed is false until it is read after the books were fetched.
	followed bool
}

// Account is one job's line in the books.
type Account struct {
	Cluster string       `json:"cluster"`
	Charge  model.Charge `json:"charge,omitzero"`
	// Started is that of its latest run, which is counted up to Until.
	Started int64 `json:"started,omitzero"`
	Until   int64 `json:"until,omitzero"`
	seen    bool
}

// Run is what one read shows of a job. Started is zero for a job that has no own GPUs.
type Run struct {
	Job, Account       string
	Submitted, Started time.Time
	// Ended is zero unless the job has.
	Ended time.Time
	GPUs  int
	Pool  string
	// ShortOn is the nodes of a short job.
	ShortOn []string
	// First says that the job has not run before.
	First bool
}

// Open readies new books, or stored ones, for a window.
func (b *Books) Open(window time.Duration) {
	b.window = max(1, int64(window/time.Second))
	for _, t := range [...]*Tally{&b.Charged, &b.Free, &b.Short, &b.Fleet, &b.Waits} {
		if *t == nil {
			*t = Tally{}
		}
	}
	if b.Jobs == nil {
		b.Jobs = map[string]*Account{}
	}
	if b.Clusters == nil {
		b.Clusters = map[string]Cluster{}
	}
	if b.ShortOn == nil {
		b.ShortOn = map[string]int64{}
	}
}

func (b *Books) width() int64 { return max(1, b.window/bucketsPerWindow) }

// Note counts a cluster's runs up to now. If the read has all jobs that ended since the last such one,
// closing says so: those are then counted to their end, each once, and forgotten.
func (b *Books) Note(cluster string, runs []Run, now time.Time, closing bool) {
	c := b.Clusters[cluster]
	// Without accounting for a whole window, a job that is no longer listed will not be seen to end.
	forgets := closing || c.Closed <= now.Unix()-b.window
	for i := range runs {
		run := &runs[i]
		switch a := b.Jobs[run.Job]; {
		case run.Ended.IsZero() || run.Ended.Unix() > now.Unix():
			if a == nil {
				a = &Account{Cluster: cluster}
				b.Jobs[run.Job] = a
			}
			if !c.followed && c.Noted > 0 && run.Started.Unix() >= c.Noted {
				a.Charge = model.Charged // It may have been promised its minimum runtime after the books were stored.
			}
			a.seen = forgets
			b.count(a, run, now.Unix())
		case a != nil:
			b.count(a, run, run.Ended.Unix())
		case closing && run.Ended.Unix() > c.Closed:
			b.count(new(Account), run, run.Ended.Unix())
		}
	}
	if c.Noted, c.followed = now.Unix(), true; closing {
		c.Closed = c.Noted
	}
	if b.Clusters[cluster] = c; !forgets {
		return
	}
	maps.DeleteFunc(b.Jobs, func(_ string, a *Account) bool {
		gone := a.Cluster == cluster && !a.seen && (closing || a.Until <= now.Unix()-b.window)
		a.seen = false
		return gone
	})
}

// count brings an account up to a time. A run that was never found to be free is charged.
func (b *Books) count(a *Account, run *Run, until int64) {
	started := run.Started.Unix()
	if run.Started.IsZero() || started < a.Started {
		return
	}
	if started > a.Started {
		a.Started, a.Until = started, started
		if run.First && !run.Submitted.IsZero() {
			b.Waits.add(waitKey(run.GPUs, run.Started.Sub(run.Submitted)), started, 24*b.width(), 1)
		}
	}
	from, hours := max(a.Until, until-b.window), b.Charged
	if a.Charge == model.Free {
		hours = b.Free
	}
	hours.spread(run.Account, from, until, b.width(), float64(run.GPUs))
	if run.ShortOn != nil {
		b.Short.spread(run.Pool, from, until, b.width(), float64(run.GPUs))
	}
	for _, node := range run.ShortOn {
		b.ShortOn[node] = max(b.ShortOn[node], until)
	}
	a.Until = max(a.Until, until)
}

// Close ends one round of notes with a look at the fleet, and forgets what has left the window.
func (b *Books) Close(now time.Time, fleet Sample) {
	b.sample(now.Unix(), fleet)
	b.At = now.Unix()
	for _, t := range [...]Tally{b.Short, b.Fleet, b.Waits} {
		t.forget(b.At - b.window)
	}
	b.Charged.forget(b.At - memory*b.window)
	b.Free.forget(b.At - memory*b.window)
	maps.DeleteFunc(b.ShortOn, func(_ string, at int64) bool { return at <= b.At-b.window })
}

// Accounts lists those that are remembered to have had GPUs.
func (b *Books) Accounts() []string {
	accounts := slices.AppendSeq(slices.Collect(maps.Keys(b.Charged)), maps.Keys(b.Free))
	slices.Sort(accounts)
	return slices.Compact(accounts)
}

// Use is a team's GPU-hours over the window, with those of the teams under it.
type Use struct{ Charged, Free float64 }

func (u Use) hours() float64 { return u.Charged + u.Free }

// Uses returns each team's.
func (b *Books) Uses(t *Tree) map[*Team]Use { return b.usesSince(t, b.At-b.window) }

func (b *Books) usesSince(t *Tree, since int64) map[*Team]Use {
	uses := make(map[*Team]Use, len(t.All))
	for _, team := range t.All {
		if team.Teams != nil {
			continue
		}
		charged, free := b.Charged.Since(team.Account, since), b.Free.Since(team.Account, since)
		for ; team != nil; team = team.Parent {
			uses[team] = Use{uses[team].Charged + charged, uses[team].Free + free}
		}
	}
	return uses
}
