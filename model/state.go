package model

import "time"

// State is what an adapter read from one cluster: facts, with no defaults, prices or forecasts.
// Names need be unique only within the cluster.
type State struct {
	Cluster string `json:"cluster"`
	// Scheduler names the software and its version, such as "Slurm 24.11.5".
	Scheduler string `json:"scheduler,omitzero"`
	// Sites leave Copy and Rent empty unless the cluster itself knows them.
	// A pool's GPUType is the cluster's own word for it.
	Sites []Site `json:"sites,omitzero"`
	// Guessed says that no nodes were read, so that Sites has only those that the jobs reveal.
	Guessed bool `json:"guessed,omitzero"`
	// Closed says that no job can enter or leave the cluster, since its jobs take a form of their own.
	Closed bool `json:"closed,omitzero"`
	// Unaccounted says that ended jobs were asked for, and that some may be missing.
	Unaccounted bool `json:"unaccounted,omitzero"`
	// Cloud names the pools whose nodes are paid for by the hour.
	Cloud []string `json:"cloud,omitzero"`
	// NodeSets are named lists of nodes, to which Observed.NodeSet refers.
	NodeSets map[string][]string `json:"node_sets,omitzero"`
	// Queues lists the nodes of each partition or queue.
	Queues map[string][]string `json:"queues,omitzero"`
	// Blocks are nodes that are down, drained or reserved. A zero From means already, a zero Until
	// means no known end. GPUs that a job holds are in its Holds, not here.
	Blocks []Block    `json:"blocks,omitzero"`
	Jobs   []Observed `json:"jobs,omitzero"`
	// Datasets says, by the name in a job's data tag, where data lies, if the cluster knows.
	Datasets map[string]Dataset `json:"datasets,omitzero"`
	// Limits are the cluster's own caps on what runs at once, to which Observed.Limits refers.
	Limits []Limit `json:"limits,omitzero"`
	// Shares is the cluster's own tree of who is owed what. Observed.Account names a job's place in it.
	Shares []Share `json:"shares,omitzero"`
	// Headroom is what ActionHeadroom has in force. It is not among the Blocks.
	Headroom *Reservation `json:"headroom,omitzero"`
	// Can lists the actions that the cluster supports.
	Can []ActionKind `json:"can,omitzero"`
	// LeftAlone lists the nodes and the like that are not in Sites. A job says so in Observed.LeftAlone.
	LeftAlone []LeftAlone `json:"left_alone,omitzero"`
	// Warnings are about the read as a whole, such as a topology that could not be had.
	Warnings []string `json:"warnings,omitzero"`
}

// Limit caps what a group of jobs may have running at once. Zero is no limit.
type Limit struct {
	// Name is for people too: "QOS small, user ann".
	Name string `json:"name"`
	GPUs int    `json:"gpus,omitzero"`
	Jobs int    `json:"jobs,omitzero"`
}

// Share is a team's or a department's claim on GPU time, weighed against its siblings'.
type Share struct {
	Name string `json:"name"`
	// Parent is empty at the top of the tree.
	Parent string  `json:"parent,omitzero"`
	Weight float64 `json:"weight"`
}

// Dataset is data that jobs read.
type Dataset struct {
	GB    float64  `json:"gb"`
	Sites []string `json:"sites"`
	// Arriving gives, by site, when a copy under way is expected to end.
	Arriving map[string]time.Time `json:"arriving,omitzero"`
}

// JobID identifies a job for good. Schedulers use an id again in time, so the submission is part of it.
type JobID struct {
	Cluster string `json:"cluster"`
	// ID is what a user would type: "4711", or "4711_3" for a task of an array, waiting or running.
	ID string `json:"id"`
	// Submitted is the first submission. An adapter gives the earliest that it knows of; where a
	// requeue hides the first one, the planner restores it from what it saw before.
	Submitted time.Time `json:"submitted"`
}

// Phase is the stage of its life that a job is in.
type Phase string

// The phases of a job.
const (
	PhaseWaiting Phase = "waiting"
	PhaseRunning Phase = "running"
	// PhaseStopping is a job that has stopped working but has not yet let go of its nodes.
	PhaseStopping Phase = "stopping"
	PhaseEnded    Phase = "ended"
)

// LimitKind tells a time limit, even one of zero, from having none.
type LimitKind string

// The kinds of time limit.
const (
	LimitSet LimitKind = "set"
	// LimitUnset means that neither the job nor its queue states a limit.
	LimitUnset LimitKind = "unset"
	// LimitUnlimited means that the job may run for ever.
	LimitUnlimited LimitKind = "unlimited"
)

// Observed is a job as its scheduler reports it.
type Observed struct {
	ID      JobID  `json:"id"`
	Name    string `json:"name,omitzero"`
	User    string `json:"user,omitzero"`
	Account string `json:"account,omitzero"`
	QOS     string `json:"qos,omitzero"`
	// Queues are the partitions or queues that the job may run in.
	Queues []string `json:"queues,omitzero"`
	// Tags are what the job tells Dayahead, not yet interpreted: "deadline" is "6h".
	Tags map[string]string `json:"tags,omitzero"`
	// TagFaults says what among the tags could not even be split into a name and a value.
	TagFaults []string `json:"tag_faults,omitzero"`

	Phase Phase `json:"phase"`
	// Status is the scheduler's own word for the job's state or its wait, such as "Priority".
	Status string `json:"status,omitzero"`
	// LeftAlone says why the job cannot be planned: held, waiting on a licence, of a shape that
	// has no model. Its Holds still count.
	LeftAlone string `json:"left_alone,omitzero"`

	// GPUs is how many the job asked for in all.
	GPUs int `json:"gpus,omitzero"`
	// Nodes, GPUsPerNode and Takes are the gang, as in Job. GPUsPerNode is the least that it takes
	// up in any pool it may use, so CPU and host memory can make it more than was asked for.
	Nodes       int            `json:"nodes,omitzero"`
	GPUsPerNode int            `json:"gpus_per_node,omitzero"`
	Takes       map[string]int `json:"takes,omitzero"`
	// MaxRacks is zero unless the job or the cluster asks for locality.
	MaxRacks int `json:"max_racks,omitzero"`
	// GPUTypes is nil for a job that takes any type.
	GPUTypes []string `json:"gpu_types,omitzero"`
	// NodeSet names the nodes that the scheduler would give the job. Empty means any.
	NodeSet string `json:"node_set,omitzero"`
	// Within names the node set beyond which no steering can take the job. Empty means any.
	Within string `json:"within,omitzero"`

	Limit     time.Duration `json:"limit,omitzero"`
	LimitKind LimitKind     `json:"limit_kind"`
	// Priority orders waiting jobs within a Tier; more is sooner.
	Priority int64 `json:"priority,omitzero"`
	Tier     int   `json:"tier,omitzero"`
	// NotBefore is the owner's own begin time.
	NotBefore time.Time `json:"not_before,omitzero"`
	// Deadline is the scheduler's own: it cancels a job whose limit no longer fits before it.
	Deadline time.Time `json:"deadline,omitzero"`
	// Limits names those of State.Limits that the job counts against while it runs.
	Limits []string `json:"limits,omitzero"`
	// After lists the ids of the jobs of this cluster that must end before it starts.
	After []string `json:"after,omitzero"`
	// Federated says that the scheduler can move the job to another cluster.
	Federated bool `json:"federated,omitzero"`
	// Requeueable says that the scheduler can stop the job and queue it again.
	Requeueable bool `json:"requeueable,omitzero"`
	Restarts    int  `json:"restarts,omitzero"`

	// ExpectedStart and ExpectedNodes are the scheduler's own forecast for a waiting job.
	ExpectedStart time.Time `json:"expected_start,omitzero"`
	ExpectedNodes []string  `json:"expected_nodes,omitzero"`
	// Started and Ended are of the latest run.
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Earlier is what the runs before the latest did, if their checkpoints were kept: work at speed 1.
	Earlier time.Duration `json:"earlier,omitzero"`
	// Steering is Dayahead's own doing.
	Steering Steering `json:"steering,omitzero"`
	// Overridden lists the levers that a person has set since Dayahead did. They are theirs now.
	Overridden []ActionKind `json:"overridden,omitzero"`
	// Cannot lists those of State.Can that would not work on this job, or would do harm.
	Cannot []ActionKind `json:"cannot,omitzero"`
	// MissingGPUs is how many of a running job's GPUs belong to members of its gang that do not run.
	MissingGPUs int `json:"missing_gpus,omitzero"`
	// Holds is what a running or stopping job has of the nodes in State.Sites, or an ended one had.
	Holds []Hold `json:"holds,omitzero"`
	// Serial is the number by which a node knows a started task of an array.
	Serial string `json:"serial,omitzero"`
	// Use is nil if nothing is known of what the job did with its GPUs.
	Use *Use `json:"use,omitzero"`
}

// Hold is a job's part of one node.
type Hold struct {
	Node string `json:"node"`
	// GPUs is how many it was given.
	GPUs int `json:"gpus,omitzero"`
	// Share is the part of the node that it takes up, in GPUs: the largest of its GPUs, its share of
	// the CPUs and its share of the host memory. It is not rounded, so that small jobs can be added up.
	Share float64 `json:"share"`
}
