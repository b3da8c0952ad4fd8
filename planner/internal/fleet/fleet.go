// Package fleet joins the nodes of the clusters that were read into the sites and pools of one snapshot.
// It adds what the configuration knows of them: GPU speeds, prices and recurring blocks. Start at [New].
package fleet

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/naming"
	"dayahead/planner/internal/settings"
)

// Fleet is the nodes of all clusters that answered one read, under the names that a snapshot gives them. A Fleet never
// changes after [New].
type Fleet struct {
	// Now is the time of the read.
	Now      time.Time
	Clusters []*Cluster
	Pools    []*Pool
	// PoolOf gives a node's pool, by the node's name in the snapshot.
	PoolOf map[string]*Pool
	// SnapshotWithoutJobs is the snapshot with its sites and its policy, but without jobs and blocks.
	SnapshotWithoutJobs model.Snapshot
	// Rules is SnapshotWithoutJobs in the model's checked form. Its Objection method says why a job does not fit a pool.
	Rules *model.Problem
	// LeftOut has the clusters that could not be read or modelled, each with the reason.
	LeftOut  []model.LeftAlone
	Warnings []string

	config *settings.Config
	// These are what RecurringBlocks returns.
	recurring         []model.Block
	recurringWarnings []string
}

// Cluster is one cluster's state, with its part of the fleet.
type Cluster struct {
	*model.State
	// Prefix turns the cluster's own names into the snapshot's.
	Prefix string
	Pools  []*Pool
	// CloudQueues is true for the queues that have cloud nodes and no others.
	CloudQueues map[string]bool
}

// Pool is one of the snapshot's pools, with its GPU model, cluster and site.
type Pool struct {
	*model.Pool
	GPU     GPU
	Cluster *Cluster
	Site    string
	// Cloud says that the nodes are rented. It is also set for a cloud pool without a price, whose Rent is nil.
	Cloud bool
}

// Read is the result of reading all clusters once.
type Read struct {
	At time.Time
	// Configured counts all clusters, whether or not they answered. It decides whether names get a cluster's prefix, so that
	// no job changes its name while one cluster is down.
	Configured int
	States     []model.State
	// Failed has the clusters that could not be read.
	Failed []model.LeftAlone
}

// New joins the clusters of a read. A cluster whose nodes would make the snapshot invalid is left out.
func New(config *settings.Config, read Read) (*Fleet, error) {
	f := &Fleet{Now: read.At, PoolOf: map[string]*Pool{}, LeftOut: slices.Clone(read.Failed), config: config}
	f.SnapshotWithoutJobs = model.Snapshot{Version: model.Version, Now: f.SlotStart(read.At), Policy: config.Policy, GPUTypes: map[string]model.GPUType{}}
	for i := range read.States {
		state := &read.States[i]
		if err := f.addCluster(state, naming.Prefix(state.Cluster, read.Configured)); err != nil {
			f.LeftOut = append(f.LeftOut, model.LeftAlone{Kind: "cluster", ID: state.Cluster, Reason: err.Error()})
		}
	}
	f.warnOfUnusedKeys()
	if err := f.addRecurringBlocks(); err != nil {
		return nil, err
	}
	var err error
	if f.Rules, err = model.NewProblem(f.SnapshotWithoutJobs); err != nil {
		return nil, err
	}
	return f, nil
}

// ClusterNamed returns the cluster of that name, or nil if it is not in the fleet.
func (f *Fleet) ClusterNamed(name string) *Cluster {
	for _, c := range f.Clusters {
		if c.Cluster == name {
			return c
		}
	}
	return nil
}

// OwnGPUs counts the GPUs that are not in the cloud.
func (f *Fleet) OwnGPUs() (gpus float64) {
	for _, c := range f.Clusters {
		gpus += c.OwnGPUs()
	}
	return gpus
}

// OwnGPUs counts the cluster's GPUs that are not in the cloud.
func (c *Cluster) OwnGPUs() (gpus float64) {
	for _, p := range c.Pools {
		if !p.Cloud {
			gpus += float64(p.Size() * p.GPUsPerNode)
		}
	}
	return gpus
}

// SlotStart returns the beginning of the slot that a time lies in.
func (f *Fleet) SlotStart(t time.Time) time.Time {
	return t.UTC().Truncate(time.Duration(f.config.Policy.Slot))
}

// SpeedOf returns the speed of the slowest GPUs that job o of cluster c holds or last held. It returns zero if the fleet has
// none of the job's nodes.
func (f *Fleet) SpeedOf(c *Cluster, o *model.Observed) (speed float64) {
	for _, h := range o.Holds {
		if p := f.PoolOf[c.Prefix+h.Node]; p != nil && (speed == 0 || p.GPU.Speed < speed) {
			speed = p.GPU.Speed
		}
	}
	return speed
}

// AllCloud reports whether the nodes are all cloud nodes. It ignores names that the fleet does not have, and is false if
// that leaves none.
func (f *Fleet) AllCloud(nodes []string) bool {
	foundCloud := false
	for _, node := range nodes {
		if p := f.PoolOf[node]; p != nil {
			if !p.Cloud {
				return false
			}
			foundCloud = true
		}
	}
	return foundCloud
}

// IsComplete reports whether the fleet has nodes and no cluster was left out. Only then is a configured name that matches
// nothing surely a mistake, and worth a warning.
func (f *Fleet) IsComplete() bool { return len(f.LeftOut) == 0 && len(f.Pools) > 0 }
