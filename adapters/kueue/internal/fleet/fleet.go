// Package fleet turns a cluster's objects into a state, and keeps what steering needs to know beside it.
package fleet

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Objects are those of one API server.
type Objects struct {
	Version     string
	Workloads   []*object.Workload
	Queues      []*object.ClusterQueue
	LocalQueues []*object.LocalQueue
	Cohorts     []*object.Cohort
	Flavors     []*object.Flavor
	Topologies  []*object.Topology
	Checks      []*object.AdmissionCheck
	Dispatch    []*object.MultiKueueConfig
	Nodes       []*object.Node
	Pods        []*object.Pod
	Namespaces  []*object.Named
	Owners      []*object.Owner
	// Hidden are the kinds of owner that may not be read.
	Hidden []string
	// Classes are the WorkloadPriorityClasses, unless ClassesHidden says that they may not be read.
	Classes       []*object.PriorityClass
	ClassesHidden bool
}

// Settings are what the cluster does not tell.
type Settings struct {
	GPUResources []core.ResourceName
	// RackLabel gives racks to nodes whose flavor has no topology.
	RackLabel string
	// RentCohort holds the quota of the flavors that are rented.
	RentCohort string
	// Offers gives, by flavor, the nodes that an autoscaler would add.
	Offers map[string]Offer
	// PassHigherClass lets Dayahead help a job past those of a higher priority.
	PassHigherClass bool
}

// Offer is the most nodes that a flavor can have, and their size.
type Offer struct{ Nodes, GPUsPerNode int }

// GPUs counts the whole GPUs in a list.
func (s Settings) GPUs(list core.ResourceList) (gpus int) {
	const most = 1 << 20
	for _, name := range s.GPUResources {
		if q, ok := list[name]; ok {
			gpus += int(min(max(0, q.Value()), most))
		}
	}
	return gpus
}

// Input is one read.
type Input struct {
	Settings
	Cluster string
	// Workloads that finished before EndedSince are left out.
	Now, EndedSince time.Time
	Home            *Objects
	// Workers are by the name of their MultiKueueCluster.
	Workers map[string]*Objects
	// Watched are the preemptions that the watch on the home cluster has seen.
	Watched []object.Preemption
}

// Fleet is a cluster as it was read. It is safe for concurrent use.
type Fleet struct {
	Input
	State model.State
	// Nodes and Pools go by their names in State.
	Nodes map[string]*Node
	Pools map[string]*Pool

	home  *site
	sites []*site
	jobs  map[types.UID]*Job
	// ranks are the priorities in use, lowest first. There are none with PassHigherClass.
	ranks []int64

	// mu guards fits, which Workloads of one shape share.
	mu   sync.Mutex
	fits map[string]*Fit
}

// site is the home cluster or a worker.
type site struct {
	*Objects
	// worker is empty at home, as is prefix, which keeps apart the names of nodes, pools and queues.
	worker, prefix string
	flavors        map[string]*Flavor
	queues         map[string]*Queue
	locals         map[string]*object.LocalQueue
	namespaces     map[string]map[string]string
	nodes          []*Node
	// preemptors are the queues whose jobs may evict others.
	preemptors []*Queue
	// hosts goes by a node's hostname label.
	hosts map[string]*Node
	// pods are by their Workload.
	pods map[types.UID][]*object.Pod
}

// New translates a read.
func New(in Input) *Fleet {
	f := &Fleet{Input: in, Nodes: map[string]*Node{}, Pools: map[string]*Pool{}, jobs: map[types.UID]*Job{}, fits: map[string]*Fit{}}
	f.State = model.State{
		Cluster: in.Cluster, Scheduler: "Kueue " + in.Home.Version, Closed: true,
		NodeSets: map[string][]string{}, Queues: map[string][]string{},
	}
	f.home = f.addSite("", in.Home)
	for _, name := range slices.Sorted(maps.Keys(in.Workers)) {
		f.addSite(name, in.Workers[name])
	}
	f.linkWorkers()
	for _, s := range f.sites {
		f.readPolicies(s)
		f.findObstacles(s)
	}
	f.addShares()
	f.readRanks()
	jobs := f.readJobs()
	f.bind(jobs)
	f.addVictims(jobs)
	f.addRecentPreemptions()
	for _, j := range jobs {
		f.State.Jobs = append(f.State.Jobs, j.Observed)
	}
	f.addBlocks()
	return f
}

func (f *Fleet) addSite(worker string, objects *Objects) *site {
	s := &site{Objects: objects, worker: worker, locals: map[string]*object.LocalQueue{}, namespaces: map[string]map[string]string{}}
	if worker != "" {
		s.prefix = worker + "/"
	}
	for _, q := range objects.LocalQueues {
		s.locals[q.Namespace+"/"+q.Name] = q
	}
	for _, n := range objects.Namespaces {
		s.namespaces[n.Name] = n.Labels
	}
	f.sites = append(f.sites, s)
	f.addFlavors(s)
	f.addQueues(s)
	f.addNodes(s)
	f.formPools(s)
	f.sortPods(s)
	return s
}

func (f *Fleet) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(f.State.Warnings, text) {
		f.State.Warnings = append(f.State.Warnings, text)
	}
}

// Job returns nil for a Workload that was not read.
func (f *Fleet) Job(uid types.UID) *Job { return f.jobs[uid] }

// Find returns the Workload that a job stands for, or nil.
func (f *Fleet) Find(id model.JobID) *object.Workload {
	var found *object.Workload
	for _, job := range f.jobs {
		if job.ID.ID == id.ID && job.ID.Submitted.Unix() == id.Submitted.Unix() && (found == nil || job.Phase != model.PhaseEnded) {
			found = job.Workload
		}
	}
	return found
}
