// Package record decodes what Slurm prints, in any version, into records of one shape. It interprets nothing: a
// list in one of Slurm's notations stays text, and package translate gives it a meaning.
//
// The records are in this file. [Decode] reads JSON and the text of "scontrol show". The other functions whose names
// begin with Decode each read the columns of one call of squeue, sacct or sacctmgr.
//
// A figure is a [Number] if "not set" or "unlimited" must be told from 0. Any other figure is a plain integer, which
// is 0 in both those cases.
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
	// ExclusiveHidden says that the reply has jobs in a version that does not show --exclusive.
	ExclusiveHidden bool

	Jobs         []Job
	Nodes        []Node
	Partitions   []Partition
	Reservations []Reservation
	Licenses     []License
	Limits
}

// Job is a job, a task of an array, all the waiting tasks of an array, or a component of a heterogeneous job.
// Memory is in megabytes.
type Job struct {
	// ID is "4711", or "4711_3" for a task. If Tasks is set, ID is the array's number.
	ID string
	// Serial is the number that slurmctld has for the record. Each task of an array has one of its own.
	Serial string
	// Array is the number of the job's array, or "". Tasks is set only in the record of an array's waiting tasks, and
	// has their indices, such as "4-9".
	Array, Tasks string
	// Throttle is how many tasks of the array may run at once. Zero means any number.
	Throttle int
	// Heterogeneous marks a component of a heterogeneous job.
	Heterogeneous bool
	// Accounted marks a record from accounting, which knows less than slurmctld.
	Accounted bool
	// Fault says what of the record could not be read, and is usually empty. A faulty record still has all that could
	// be read, and at least one word in States.
	Fault string

	Cluster, Name, User, Account, QOS, Comment string
	Partitions                                 []string
	// Siblings are the clusters of a federation that may run the job, and Origin is where it was submitted.
	Siblings []string
	Origin   string
	// States has the base state, its flags, or both, in capitals.
	States []string
	// Reason is why the job waits. Dependency is what remains of its --dependency, such as "afterok:12(unfulfilled)".
	// Reservation names the reservation that the job is bound to.
	Reason, Dependency, Reservation string
	// Held is true if the priority is 0, as after "scontrol hold".
	Held bool
	// Priority orders the queue, highest first. Slurm has already subtracted Nice from it.
	Priority, Nice int64
	// Requeueable is true of a batch job that may be requeued. Restarts counts its requeues so far.
	Requeueable bool
	Restarts    int

	// Limit is --time, which may be unset or unlimited. MinLimit is --time-min, or 0. Both are in minutes.
	Limit    Number
	MinLimit int
	// The job's times, each zero if it is unknown:
	//   - Submitted is the latest submission, since a requeue counts as a new one.
	//   - Eligible is the earliest start.
	//   - Started is the start of the run. For a waiting job it is Slurm's forecast.
	//   - Ended is the end of the run. Before the run ends, it is only Slurm's forecast.
	//   - Deadline is --deadline.
	Submitted, Eligible, Started, Ended, Deadline time.Time
	// PreemptableFrom is from when a running job may be preempted. It is zero for a job that is safe from preemption, and
	// for every job before Slurm 23.02.
	PreemptableFrom time.Time
	// Accrued is from when the job gains priority by age. Only [DecodeQueueRow] fills it.
	Accrued time.Time

	Request
	Conditions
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
	// These are lists in Slurm's notation:
	//   - Total is the TRES list of the whole job, such as "cpu=8,gres/gpu=2".
	//   - PerJob is the GRES list of --gpus, such as "gres/gpu:2".
	//   - PerNode is that of --gres or --gpus-per-node.
	//   - PerSocket and PerTask are those of --gpus-per-socket and --gpus-per-task.
	//   - CPUsPerGPU and MemoryPerGPU are --cpus-per-gpu and --mem-per-gpu, in the same form: "gres/gpu:4" is 4 CPUs,
	//     or 4 megabytes, for each GPU.
	Total, PerJob, PerNode, PerSocket, PerTask, CPUsPerGPU, MemoryPerGPU string

	// NodeCount is the job's number of nodes, which for a waiting job is Slurm's estimate. MaxNodes is the upper end
	// of --nodes. TaskCount is --ntasks. SocketsPerNode and TasksPerNode are --sockets-per-node and
	// --ntasks-per-node.
	NodeCount, MaxNodes, SocketsPerNode, TaskCount, TasksPerNode int
	// CPUs is the job's total, and CPUsPerNode the least on each node. MemoryPerNode is --mem and MemoryPerCPU is
	// --mem-per-cpu, both in megabytes.
	CPUs, CPUsPerNode, MemoryPerNode, MemoryPerCPU int
	// AllMemory is --mem=0, and Exclusive is --exclusive.
	AllMemory, Exclusive bool
	// Features is --constraint. Required and Excluded are the host lists of --nodelist and --exclude.
	Features, Required, Excluded string
	Locality
	Layout
}

// NodeAllocation is a job's CPUs and memory on one node. Slurm gives CPUs from 24.05, and only Cores before. Memory
// is in megabytes.
type NodeAllocation struct {
	Node                string
	CPUs, Cores, Memory int
}

// Node is a compute node.
type Node struct {
	Name                         string
	States, Features, Partitions []string
	// Reason is why the node is down or drained.
	Reason string
	// Topology is the node's own place in each topology, such as "nvl:block1,ib:spine:leaf1". It is usually empty.
	Topology string
	// GRES is what the node has, and GRESUsed what jobs hold of that. Both are lists such as "gpu:h100:8".
	GRES, GRESUsed string
	// CPUs and Memory, in megabytes, are what jobs can have of the node. Threads is per core.
	CPUs, Threads, Memory int
	// Sockets counts those of the node, and CoresPerSocket the cores in each. TmpDisk is in megabytes.
	Sockets, CoresPerSocket int
	TmpDisk                 Number
	// ActiveFeatures are those of Features that the node has without a reboot. Extra is its text for --extra.
	ActiveFeatures []string
	Extra          string
	// CPUsUsed and MemoryUsed are the parts of CPUs and Memory that are allocated to jobs.
	CPUsUsed, MemoryUsed int
	// LastBusy is when the node last ran a job, or zero.
	LastBusy time.Time
}

// Partition is one of Slurm's queues.
type Partition struct {
	// Nodes is a host list. State is UP, DOWN, DRAIN or INACTIVE. QOS names the partition's own QOS, whose limits
	// hold for all its jobs.
	Name, Nodes, State, QOS string
	// Tier is the PriorityTier.
	Tier int
	// DefaultTime and MaxTime are a job's default and longest time limit, in minutes. MaxNodes is a job's most nodes.
	// Each may be unset or unlimited.
	DefaultTime, MaxTime, MaxNodes Number
	// MinNodes is a job's fewest nodes.
	MinNodes int
	// Exclusive is true if each job gets whole nodes.
	Exclusive                                      bool
	AllowAccounts, DenyAccounts, AllowQOS, DenyQOS []string

	NodeUse
	// AllowGroups is empty if all groups may use the partition. RootOnly and NeedsReservation are RootOnly and ReqResv.
	AllowGroups                []string
	RootOnly, NeedsReservation bool

	// Topology names the topology by which the partition's jobs are placed. It is empty for the cluster's default.
	Topology string
	// WholeBlocks is true if no job shares a block of the topology with another.
	WholeBlocks bool

	// PreemptMode and GraceTime say how the partition's own jobs are preempted. JSON has PreemptMode only from 26.05.
	// GraceTime is in seconds.
	PreemptMode []string
	GraceTime   int
}

// IsRestricted reports whether the partition is only for some groups, for root, or for jobs in a reservation.
func (p Partition) IsRestricted() bool {
	return len(p.AllowGroups) > 0 || p.RootOnly || p.NeedsReservation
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

// Reservation is a reservation of nodes, past, present or future. Nodes is a host list, and TRES lists what is
// reserved on all of them together, such as "cpu=64".
type Reservation struct {
	Name, Nodes, TRES string
	Flags             []string
	// Cores has the reserved cores of each node, such as "0-3,8". It is empty if whole nodes are reserved.
	Cores map[string]string
	// Users, Accounts and Groups say whose jobs may use it. A name that begins with "-" is shut out.
	Users, Accounts, Groups []string
	Start, End              time.Time
}
