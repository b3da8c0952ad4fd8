// Package play runs the model of the scheduler forward from a cluster's state, to see when each job would start.
//
// [New] reads a state once. Each call of [Cluster.Play] then goes through one possible [Future]: how long the jobs
// run, and which jobs arrive. [Cluster.Reasons] says why each waiting job does not start now.
//
// Times of type int64 are Unix seconds.
package play

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"dayahead/internal/scheduler/placement"
	"dayahead/model"
)

// Never is the time of something that does not happen in a play.
const Never = placement.Never

// Setting is what a play needs beside a cluster's state.
type Setting struct {
	Now time.Time
	// Speeds has the speed of each pool's GPUs, by the pool's name. One that is absent has speed 1.
	Speeds map[string]float64
	// Usage has each user's mean [Charge] over time, for Slurm's fair share. HalfLife is that of this usage, and of the
	// LocalQueues' on Kueue.
	Usage    map[User]float64
	HalfLife time.Duration
	// PrioritizedAt is when Slurm computed the priorities that the state has, and UsageWhenPrioritized is the Usage then.
	PrioritizedAt        time.Time
	UsageWhenPrioritized map[User]float64
}

// User is a user within one account, which is what Slurm's fair share ranks.
type User struct{ Account, Name string }

// Job is a job that waits, runs or is stopping, with what Dayahead does to it.
type Job struct {
	*model.Observed
	Actions Actions
}

// Actions is what Dayahead does to a job in a play. With the zero value the scheduler is on its own.
type Actions struct {
	model.Steering
	// Freed is when a running job that Dayahead pauses lets go of its nodes, and queues again.
	Freed time.Time
	// Elsewhere is when the job starts on another cluster. It then takes no nodes of this one.
	Elsewhere time.Time
	// HoldReason says why the job has its StartTime. It may be empty.
	HoldReason string
}

// JobsOf returns the jobs of a state that have not ended. actions may be nil.
func JobsOf(state *model.State, actions func(*model.Observed) Actions) []Job {
	jobs := make([]Job, 0, len(state.Jobs))
	for i := range state.Jobs {
		j := Job{Observed: &state.Jobs[i]}
		if j.Phase == model.PhaseEnded {
			continue
		}
		if actions != nil {
			j.Actions = actions(j.Observed)
		}
		jobs = append(jobs, j)
	}
	return jobs
}

// Cluster is a cluster's state in the form that plays start from. It is safe for concurrent use.
type Cluster struct {
	state   *model.State
	setting Setting
	now     int64
	// pools are in the order in which a job tries them: the own before the rented, and the fastest first.
	pools []pool
	nodes []node
	// nodeIndex gives a node's index by its name.
	nodeIndex map[string]int

	// mu guards the caches of placeOf and of offeredNodes.
	mu      sync.Mutex
	places  map[placeKey]*place
	offered map[placeKey][]bool
}

type pool struct {
	*model.Pool
	site   string
	speed  float64
	rented bool
}

type node struct {
	name       string
	pool, rack int
	resources  placement.Resources
}

// New indexes a state, which must not change afterwards.
func New(state *model.State, setting Setting) *Cluster {
	c := &Cluster{
		state: state, setting: setting, now: setting.Now.Unix(), nodeIndex: map[string]int{},
		places: map[placeKey]*place{}, offered: map[placeKey][]bool{},
	}
	for i := range state.Sites {
		site := &state.Sites[i]
		for k := range site.Pools {
			p := &site.Pools[k]
			c.pools = append(c.pools, pool{p, site.Name, cmp.Or(setting.Speeds[p.Name], 1), slices.Contains(state.Cloud, p.Name)})
		}
	}
	slices.SortStableFunc(c.pools, func(a, b pool) int {
		if a.rented != b.rented {
			if b.rented {
				return -1
			}
			return 1
		}
		return cmp.Compare(b.speed, a.speed)
	})
	for i, p := range c.pools {
		for r, rack := range p.Racks {
			for _, name := range rack.Nodes {
				c.nodeIndex[name] = len(c.nodes)
				c.nodes = append(c.nodes, node{name, i, r, resourcesOf(p.ResourcesOf(name))})
			}
		}
	}
	return c
}

// resourceNames are the resources that a play counts beside GPUs, in the order of [placement.Resources].
var resourceNames = [...]string{model.MilliCPUs, model.MemoryMB}

func resourcesOf(r model.Resources) (counted placement.Resources) {
	for i, name := range resourceNames {
		counted[i] = r[name] // model.AllOfIt and placement.All are the same number.
	}
	return counted
}

// Setting returns what the cluster was made with.
func (c *Cluster) Setting() Setting { return c.setting }

// Nodes counts the cluster's nodes.
func (c *Cluster) Nodes() int { return len(c.nodes) }

// OwnGPUs counts the GPUs that are not rented.
func (c *Cluster) OwnGPUs() (gpus int) {
	for _, p := range c.pools {
		if !p.rented {
			gpus += p.Size() * p.GPUsPerNode
		}
	}
	return gpus
}

// SpeedOf returns the speed of the GPUs that a job holds or held, or else of the slowest that its scheduler would give it.
func (c *Cluster) SpeedOf(o *model.Observed) float64 {
	for _, h := range o.Holds {
		if i, known := c.nodeIndex[h.Node]; known {
			return c.pools[c.nodes[i].pool].speed
		}
	}
	pools := c.placeOf(o, nil).pools
	if len(pools) == 0 {
		return 1
	}
	return c.pools[slices.MinFunc(pools, func(a, b int) int { return cmp.Compare(c.pools[a].speed, c.pools[b].speed) })].speed
}

// isKueue reports whether the cluster admits jobs by quotas.
func (c *Cluster) isKueue() bool { return len(c.state.Scheduling.Quotas) > 0 }

// seconds returns a duration in whole seconds.
func seconds(d time.Duration) int64 { return int64(d / time.Second) }

// unix returns a time in Unix seconds, or whenZero for the zero time.
func unix(t time.Time, whenZero int64) int64 {
	if t.IsZero() {
		return whenZero
	}
	return t.Unix()
}
