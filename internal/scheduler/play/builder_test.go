package play_test

import (
	"fmt"
	"time"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
)

const (
	minute = time.Minute
	hour   = time.Hour
	never  = time.Duration(-1)
)

var nine = time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)

// site is a cluster at nine o'clock, with one pool of 8-GPU nodes n0, n1 and so on. Each job runs to its limit unless it says so.
type site struct {
	model.State
	setting play.Setting
	works   map[string]time.Duration
	actions map[string]play.Actions
}

func newSite(nodes int) *site {
	pool := model.Pool{Name: "p", GPUsPerNode: 8, Racks: []model.Rack{{Name: "r"}}}
	for i := range nodes {
		pool.Racks[0].Nodes = append(pool.Racks[0].Nodes, fmt.Sprint("n", i))
	}
	return &site{
		State:   model.State{Sites: []model.Site{{Name: "s", Pools: []model.Pool{pool}}}},
		setting: play.Setting{Now: nine, HalfLife: hour}, works: map[string]time.Duration{}, actions: map[string]play.Actions{},
	}
}

type option = func(*model.Observed)

// job adds a waiting job, which was submitted just after the one before.
func (s *site) job(id string, gpus int, limit time.Duration, options ...option) *site {
	o := model.Observed{
		ID: model.JobID{ID: id, Submitted: nine.Add(time.Duration(len(s.Jobs)-100) * time.Second)}, Phase: model.PhaseWaiting,
		Nodes: (gpus + 7) / 8, GPUsPerNode: min(gpus, 8), Billing: gpus, Limit: limit, LimitKind: model.LimitSet,
	}
	for _, apply := range options {
		apply(&o)
	}
	s.Jobs = append(s.Jobs, o)
	return s
}

func on(nodes ...string) option {
	return func(o *model.Observed) {
		o.Phase, o.Started = model.PhaseRunning, nine
		for _, node := range nodes {
			o.Holds = append(o.Holds, model.Hold{Node: node, GPUs: o.GPUsPerNode})
		}
	}
}

func priority(p int64) option { return func(o *model.Observed) { o.Priority = p } }
func qos(name string) option  { return func(o *model.Observed) { o.QOS = name } }

// of gives a job its account and user, or on Kueue its ClusterQueue and LocalQueue.
func of(account, user string) option {
	return func(o *model.Observed) { o.Account, o.User, o.LocalQueue = account, user, user }
}

// queue adds a ClusterQueue of the Cohort "all", with a nominal quota of the one flavor.
func (s *site) queue(q model.Quota, nominal int) *site {
	if s.Scheduling.Quotas == nil {
		s.Scheduling.Flavors = map[string][]string{"f": {"p"}}
		s.Scheduling.Quotas = []model.Quota{{Name: "all", Flavors: []model.FlavorQuota{{Name: "f"}}}}
	}
	if q.Flavors == nil {
		q.Flavors = make([]model.FlavorQuota, 1)
	}
	q.Parent, q.Flavors[0].Name, q.Flavors[0].Nominal = "all", "f", nominal
	s.Scheduling.Quotas = append(s.Scheduling.Quotas, q)
	return s
}

func (s *site) model() (*play.Cluster, []play.Job) {
	return play.New(&s.State, s.setting), play.JobsOf(&s.State, func(o *model.Observed) play.Actions { return s.actions[o.ID.ID] })
}

// play returns, by job, how long after nine each waiting job starts and each running job is preempted, to the minute.
func (s *site) play(arrivals ...play.Arrival) (starts, preempted map[string]time.Duration) {
	cluster, jobs := s.model()
	future := play.Future{Until: nine.Add(100 * hour).Unix(), NextArrival: func() (next play.Arrival, found bool) {
		if found = len(arrivals) > 0; found {
			next, arrivals = arrivals[0], arrivals[1:]
		}
		return next, found
	}}
	for _, j := range jobs {
		work := play.ToItsLimit
		if given, ok := s.works[j.ID.ID]; ok {
			work = given.Seconds()
		}
		future.Work, future.Watched = append(future.Work, work), append(future.Watched, true)
	}
	fates, _ := cluster.Play(jobs, future)
	after := func(at int64) time.Duration {
		if at == play.Never {
			return never
		}
		return time.Unix(at, 0).Sub(nine).Round(minute)
	}
	starts, preempted = map[string]time.Duration{}, map[string]time.Duration{}
	for i, j := range jobs {
		if j.Phase == model.PhaseWaiting || !j.Actions.Freed.IsZero() {
			starts[j.ID.ID] = after(fates[i].Start)
		} else if fates[i].Preempted != play.Never {
			preempted[j.ID.ID] = after(fates[i].Preempted)
		}
	}
	return starts, preempted
}

func (s *site) starts(arrivals ...play.Arrival) map[string]time.Duration {
	starts, _ := s.play(arrivals...)
	return starts
}

// reason returns that of the job that was added last.
func (s *site) reason() string {
	cluster, jobs := s.model()
	return cluster.Reasons(jobs)[len(jobs)-1].Reason
}

type times = map[string]time.Duration
