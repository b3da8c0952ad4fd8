// Package record decodes what Slurm prints, in any version, into records of one shape. It interprets nothing: a
// list in one of Slurm's notations stays text, and package translate gives it a meaning.
//
// The records are in this file. [Decode] reads JSON and the text of "scontrol show". The other functions whose
// names begin with Decode each read the columns of one call of squeue, sacct or sacctmgr.
package record

import (
	"slices"
	"time"
)

// Reply is the content of one reply or file. Only some of its lists are filled.
type Reply struct {
	// Cluster and Version are empty where Slurm does not tell.
	Cluster, Version string
	// Updated is when Slurm's records last changed.
	Updated time.Time

	Jobs         []Job
	Nodes        []Node
	Partitions   []Partition
	Reservations []Reservation
	Limits
}

// Job is a job, a task of an array, all the waiting tasks of an array, or a component of a heterogeneous job.
// Memory is in megabytes.
type Job struct {
	// ID is "4711", or "4711_3" for a task. If Tasks is set, ID is the array's number.
	ID string
	// Serial is the number that slurmctld has for the record. Each task of an array has one of its own.
	Serial string
	// Array is the number of the job's array, and Tasks are its waiting indices.
	Array, Tasks string
	// Throttle is how many tasks of the array may run at once. Zero means any number.
	Throttle int
	// Heterogeneous marks a component of a heterogeneous job.
	Heterogeneous bool
	// Accounted marks a record from accounting, which knows less than slurmctld.
	Accounted bool
	// Fault says what of the record could not be read. The rest is filled in, and States is never empty.
	Fault string

	Cluster, Name, User, Account, QOS, Comment string
	Partitions                                 []string
	// Siblings are the clusters of a federation that may run the job, and Origin is where it was submitted.
	Siblings []string
	Origin   string
	// States has the base state, its flags, or both, in capitals.
	States []string
	// Reason is why the job waits. Reservation names the reservation that the job is bound to.
	Reason, Dependency, Reservation string
	// Held is true if the priority is 0, as after "scontrol hold".
	Held           bool
	Priority, Nice int64
	// Requeueable is true of a batch job that may be requeued. Restarts counts its requeues so far.
	Requeueable bool
	Restarts    int

	// Limit is --time and MinLimit is --time-min, both in minutes.
	Limit    Number
	MinLimit int
	// Eligible is the earliest start. For a waiting job, Started is Slurm's forecast. An unknown time is zero.
	Submitted, Eligible, Started, Ended, Deadline time.Time
	// Preemptable is from when a running job may be preempted. It is zero for a job that never may be, and for
	// every job before Slurm 23.02.
	Preemptable time.Time
	// Accrued is from when the job gains priority by age. Only [DecodeQueueRow] fills it.
	Accrued time.Time

	Request
	// ExpectedNodes is a host list with Slurm's forecast of where a waiting job will run.
	ExpectedNodes string

	// Nodes, Allocated and GRES are what the job was given: a host list, a TRES list, and a GRES list for each
	// node.
	Nodes, Allocated string
	GRES             []string
	// NodeAllocations is nil if Slurm gives no figures by node.
	NodeAllocations []NodeAllocation
	// Steps are only in JSON from accounting, and only if they were asked for.
	Steps []Step
}

// Request is what a job asked for. Jobs with equal requests fit the same nodes.
type Request struct {
	// Total is a TRES list for the whole job. The others are GRES lists, from options such as --gpus, --gres and
	// --cpus-per-gpu.
	Total, PerJob, PerNode, PerSocket, PerTask, CPUsPerGPU, MemoryPerGPU string

	// NodeCount is Slurm's estimate for a waiting job.
	NodeCount, MaxNodes, SocketsPerNode, TaskCount, TasksPerNode int
	CPUs, CPUsPerNode, MemoryPerNode, MemoryPerCPU               int
	// AllMemory is --mem=0, and Exclusive is --exclusive.
	AllMemory, Exclusive bool
	// Features is --constraint. Required and Excluded are the host lists of --nodelist and --exclude.
	Features, Required, Excluded string
	// Switches is --switches, the most leaf switches. Segment is --segment, the nodes that must share a block.
	Switches, Segment int
}

// NodeAllocation is a job's CPUs and memory on one node. Slurm gives CPUs from 24.05, and only Cores before.
type NodeAllocation struct {
	Node                string
	CPUs, Cores, Memory int
}

// Node is a compute node. CPUs and Memory are what jobs can have of it. Memory is in megabytes, Threads are per
// core, and GRES and GRESUsed are lists such as "gpu:h100:8".
type Node struct {
	Name                         string
	States, Features, Partitions []string
	Reason                       string
	GRES, GRESUsed               string
	CPUs, Threads, Memory        int
	CPUsUsed, MemoryUsed         int
	LastBusy                     time.Time
}

// Partition is one of Slurm's queues. Nodes is a host list, Tier is its PriorityTier, and its time limits are in
// minutes.
type Partition struct {
	Name, Nodes, State, QOS                        string
	Tier                                           int
	DefaultTime, MaxTime, MaxNodes                 Number
	MinNodes                                       int
	Exclusive                                      bool
	AllowAccounts, DenyAccounts, AllowQOS, DenyQOS []string

	// The rest is only in the text of scontrol. GraceTime is in seconds.
	PreemptMode []string
	GraceTime   int
	// Restricted says that only some groups, root or jobs in a reservation may use it.
	Restricted bool
}

// AllowsAccount reports whether the partition's lists let an account use it.
func (p Partition) AllowsAccount(name string) bool {
	return allows(p.AllowAccounts, p.DenyAccounts, name)
}

// AllowsQOS reports whether the partition's lists let a QOS use it.
func (p Partition) AllowsQOS(name string) bool { return allows(p.AllowQOS, p.DenyQOS, name) }

// allows applies a partition's lists to a name. An empty allow list allows all.
func allows(allow, deny []string, name string) bool {
	return (len(allow) == 0 || slices.Contains(allow, name) || slices.Contains(allow, "ALL")) &&
		!slices.Contains(deny, name)
}

// Reservation is a reservation of nodes, past, present or future. Nodes is a host list.
type Reservation struct {
	Name, Nodes, TRES string
	Flags             []string
	Start, End        time.Time
}
