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
	// Guessed says that no list of nodes was read, so that Sites has only the nodes that the jobs name.
	Guessed bool `json:"guessed,omitzero"`
	// Closed says that no job can move into or out of the cluster, since its jobs have a form that other clusters
	// cannot run.
	Closed bool `json:"closed,omitzero"`
	// Unaccounted says that the read was to include the ended jobs, but that some may be missing.
	Unaccounted bool `json:"unaccounted,omitzero"`
	// Cloud names the pools whose nodes are paid for by the hour.
	Cloud []string `json:"cloud,omitzero"`
	// NodeSets are named lists of nodes, to which Observed.NodeSet, Excluded and Within refer.
	NodeSets map[string][]string `json:"node_sets,omitzero"`
	// Queues lists the nodes of each partition or queue.
	Queues map[string][]string `json:"queues,omitzero"`
	// Blocks are nodes that are down, drained or reserved. A zero From means already, a zero Until
	// means no known end. GPUs that a job holds are in its Holds, not here.
	Blocks []Block `json:"blocks,omitzero"`
	// Occupants are CPUs, host memory and the like that no listed job holds, but that are in use or reserved. Their
	// times are as those of Blocks.
	Occupants []Occupant `json:"occupants,omitzero"`
	Jobs      []Observed `json:"jobs,omitzero"`
	// Datasets says, by the name in a job's data tag, where data lies, if the cluster knows.
	Datasets map[string]Dataset `json:"datasets,omitzero"`
	// Limits are the cluster's own caps on what runs at once, to which Observed.Limits refers.
	Limits []Limit `json:"limits,omitzero"`
	// Shares is the cluster's own fair-share tree. Observed.Account names a job's place in it.
	Shares []Share `json:"shares,omitzero"`
	// Scheduling has the rules by which the scheduler orders and starts jobs.
	Scheduling Scheduling `json:"scheduling,omitzero"`
	// Preemption is the zero value for a cluster that does not preempt.
	Preemption Preemption `json:"preemption,omitzero"`
	// Headroom is the reservation that ActionHeadroom has in force, or nil. It is not among the Blocks.
	Headroom *Reservation `json:"headroom,omitzero"`
	// Can lists the actions that the cluster supports.
	Can []ActionKind `json:"can,omitzero"`
	// NoHeadroom says that keeping nodes for short jobs would do harm here. A cluster that is only watched reports it too.
	NoHeadroom bool `json:"no_headroom,omitzero"`
	// LeftAlone lists the nodes and the like that are not in Sites. A job says so in Observed.LeftAlone.
	LeftAlone []LeftAlone `json:"left_alone,omitzero"`
	// Warnings are about the read as a whole, such as a topology that could not be read.
	Warnings []string `json:"warnings,omitzero"`
}

// Limit caps what a group of jobs may have running at once. Zero is no limit.
type Limit struct {
	// Name identifies the limit, and is also shown to people: "QOS small, user ann".
	Name string `json:"name"`
	GPUs int    `json:"gpus,omitzero"`
	Jobs int    `json:"jobs,omitzero"`
}

// Share is a team's or a department's fair share of GPU time. Its Weight counts in proportion to those of its siblings.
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
