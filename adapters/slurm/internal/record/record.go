// Package record decodes what Slurm prints, in any version, into records of one shape.
// It interprets nothing: a list in one of Slurm's notations stays text.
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
	Rules
}

// Job is a job, a task of an array, all the waiting tasks of an array, or a component of a het job.
// Memory is in megabytes.
type Job struct {
	// ID is "4711" or "4711_3". With Tasks it is the array's number.
	ID string
	// Serial is the number that slurmctld has for the record, which for a task is not its array's.
	Serial string
	// Array is the number of the job's array, and Tasks are its waiting indices.
	Array, Tasks string
	Throttle     int
	Het          bool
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
	States                          []string
	Reason, Dependency, Reservation string
	Held                            bool
	Priority, Nice                  int64
	Requeueable                     bool
	Restarts                        int

	// Limit and LeastLimit are in minutes.
	Limit                                         Number
	LeastLimit                                    int
	Submitted, Eligible, Started, Ended, Deadline time.Time
	// Preemptable is from when a running job may be preempted. It is zero for one that never may, and before 23.02.
	Preemptable time.Time
	// Accrued is from when it gains priority by age. Only [DecodeRow] tells it.
	Accrued time.Time

	Request
	ExpectedNodes string

	// Nodes, Allocated and GRES are what it was given: a host list, TRES, and GRES by node.
	Nodes, Allocated string
	GRES             []string
	Shares           []Share
	// Steps are only in JSON from accounting, and only if they were asked for.
	Steps []Step
}

// Request is what a job asked for. Jobs with equal requests fit the same nodes.
type Request struct {
	// Total is a TRES list. The rest are GRES lists.
	Total, PerJob, PerNode, PerSocket, PerTask, CPUsPerGPU, MemoryPerGPU string

	// NodeCount is Slurm's estimate for a waiting job.
	NodeCount, MaxNodes, SocketsPerNode, TaskCount, TasksPerNode int
	CPUs, CPUsPerNode, MemoryPerNode, MemoryPerCPU               int
	// AllMemory is --mem=0.
	AllMemory, Exclusive         bool
	Features, Required, Excluded string
	Switches, Segment            int
}

// Share is a job's CPUs and memory on one node. Slurm gives CPUs from 24.05, and only Cores before.
type Share struct {
	Node                string
	CPUs, Cores, Memory int
}

// Node is a compute node. CPUs and Memory are what jobs can have of it, the latter in megabytes.
type Node struct {
	Name                         string
	States, Features, Partitions []string
	Reason                       string
	GRES, GRESUsed               string
	CPUs, Threads, Memory        int
	CPUsUsed, MemoryUsed         int
	LastBusy                     time.Time
}

// Partition is a queue. Its times are in minutes.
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

func allows(allow, deny []string, name string) bool {
	return (len(allow) == 0 || slices.Contains(allow, name) || slices.Contains(allow, "ALL")) && !slices.Contains(deny, name)
}

// Reservation is one that is under way, to come or over.
type Reservation struct {
	Name, Nodes, TRES string
	Flags             []string
	Start, End        time.Time
}
