package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// jsonJob is a job of slurmctld.
type jsonJob struct {
	JobID    Number `json:"job_id"`
	JobState words  `json:"job_state"`

	ArrayJobID    Number `json:"array_job_id"`
	ArrayTaskID   Number `json:"array_task_id"`
	ArrayTasks    string `json:"array_task_string"`
	ArrayMaxTasks Number `json:"array_max_tasks"`
	HetJobID      Number `json:"het_job_id"`

	Cluster, Name, Account, QOS, Comment, Dependency, Features string
	Partition, Nodes, Flags, Shared, Exclusive                 words

	Siblings words  `json:"federation_siblings_viable"`
	Origin   string `json:"federation_origin"`

	UserName    string `json:"user_name"`
	UserID      Number `json:"user_id"`
	StateReason string `json:"state_reason"`
	Reservation string `json:"resv_name"`
	Priority    Number
	Nice        json.RawMessage
	Requeue     bool
	BatchFlag   bool   `json:"batch_flag"`
	Restarts    Number `json:"restart_cnt"`

	TimeLimit   Number `json:"time_limit"`
	TimeMinimum Number `json:"time_minimum"`
	Submit      Number `json:"submit_time"`
	Eligible    Number `json:"eligible_time"`
	Start       Number `json:"start_time"`
	End         Number `json:"end_time"`
	Deadline    Number
	Preemptable Number `json:"preemptable_time"`

	Requested       text   `json:"tres_req_str"`
	PerJob          text   `json:"tres_per_job"`
	PerNode         text   `json:"tres_per_node"`
	PerSocket       text   `json:"tres_per_socket"`
	PerTask         text   `json:"tres_per_task"`
	CPUsPerTRES     string `json:"cpus_per_tres"`
	MemoryPerTRES   string `json:"memory_per_tres"`
	NodeCount       Number `json:"node_count"`
	MaxNodes        Number `json:"max_nodes"`
	SocketsPerNode  Number `json:"sockets_per_node"`
	Tasks, CPUs     Number
	TasksPerNode    Number `json:"tasks_per_node"`
	CPUsPerNode     Number `json:"minimum_cpus_per_node"`
	MemoryPerNode   Number `json:"memory_per_node"`
	MemoryPerCPU    Number `json:"memory_per_cpu"`
	Required        words  `json:"required_nodes"`
	Excluded        words  `json:"excluded_nodes"`
	Switches        Number `json:"required_switches"`
	MinimumSwitches Number `json:"minimum_switches"`
	Segment         Number `json:"segment_size"`

	ScheduledNodes words         `json:"scheduled_nodes"`
	Allocated      string        `json:"tres_alloc_str"`
	GRESDetail     []string      `json:"gres_detail"`
	Resources      jsonResources `json:"job_resources"`
}

func decodeJobs(entries []json.RawMessage) ([]Job, error) {
	var first struct{ State, Time json.RawMessage }
	if len(entries) > 0 && json.Unmarshal(entries[0], &first) == nil && first.State != nil && first.Time != nil {
		return decodeEachJob(entries, (*jsonAccounted).record)
	}
	// If a version renamed the fields that tell of GPUs, every job would seem to need none.
	tells := len(entries) == 0
	jobs, err := decodeEachJob(entries, func(j *jsonJob) (Job, error) {
		tells = tells || j.Requested.present || j.PerJob.present || j.PerNode.present || j.PerTask.present || j.PerSocket.present
		return j.record()
	})
	if err == nil && !tells {
		return nil, missing("every job's tres_req_str")
	}
	return jobs, err
}

func (j *jsonJob) record() (Job, error) {
	job := Job{
		Tasks: j.ArrayTasks, Throttle: j.ArrayMaxTasks.Int(), Het: j.HetJobID.Value > 0,
		Cluster: j.Cluster, Name: j.Name, User: j.UserName, Account: j.Account, QOS: j.QOS, Comment: j.Comment,
		Partitions: j.Partition, States: j.JobState.Upper(), Siblings: j.Siblings, Origin: j.Origin,
		Reason: j.StateReason, Dependency: j.Dependency, Reservation: j.Reservation,
		Held: j.Priority.Set && j.Priority.Value == 0, Priority: j.Priority.Value,
		Requeueable: j.Requeue && j.BatchFlag, Restarts: j.Restarts.Int(),
		Limit: j.TimeLimit, LeastLimit: j.TimeMinimum.Int(),
		Submitted: j.Submit.Time(), Eligible: j.Eligible.Time(), Started: j.Start.Time(), Ended: j.End.Time(), Deadline: j.Deadline.Time(),
		Preemptable: j.Preemptable.Time(), Request: j.request(), ExpectedNodes: j.ScheduledNodes.Joined(),
		Nodes: j.Nodes.Joined(), Allocated: j.Allocated, GRES: j.GRESDetail, Shares: j.Resources.shares(),
	}
	if job.User == "" && j.UserID.Set {
		job.User = strconv.Itoa(j.UserID.Int())
	}
	nice, _ := strconv.ParseInt(string(j.Nice), 10, 64) // null is none
	job.Nice = int64(int32(nice))                       // 22.05 writes a negative one as if it had no sign
	job.identify(j.JobID, j.ArrayJobID, j.ArrayTaskID)
	return job, job.lacks("job_state")
}

// lacks names what no job can do without, if it is not there.
func (j *Job) lacks(stateField string) error {
	switch {
	case j.ID == "":
		return missing("job_id")
	case len(j.States) == 0:
		return missing(stateField)
	}
	return nil
}

func (j *Job) identify(id, array, task Number) {
	if id.Set {
		j.ID = strconv.Itoa(id.Int())
		j.Serial = j.ID
	}
	if array.Value == 0 {
		return
	}
	j.Array = strconv.Itoa(array.Int())
	if j.ID = j.Array; task.Set {
		j.ID, j.Tasks = fmt.Sprintf("%s_%d", j.Array, task.Value), ""
	}
}

func (j *jsonJob) request() Request {
	memoryGiven := slices.Contains(j.Flags, "JOB_MEM_SET") || slices.Contains(j.Flags, "EXACT_MEMORY_REQUESTED")
	return Request{
		Total: j.Requested.value, PerJob: j.PerJob.value, PerNode: j.PerNode.value, PerSocket: j.PerSocket.value, PerTask: j.PerTask.value,
		CPUsPerGPU: j.CPUsPerTRES, MemoryPerGPU: j.MemoryPerTRES,
		NodeCount: j.NodeCount.Int(), MaxNodes: j.MaxNodes.Int(), SocketsPerNode: j.SocketsPerNode.Int16(),
		TaskCount: j.Tasks.Int(), TasksPerNode: j.TasksPerNode.Int16(),
		CPUs: j.CPUs.Int(), CPUsPerNode: j.CPUsPerNode.Int16(), MemoryPerNode: j.MemoryPerNode.Int(), MemoryPerCPU: j.MemoryPerCPU.Int(),
		AllMemory: memoryGiven && j.MemoryPerNode.Value == 0 && j.MemoryPerCPU.Value == 0 && j.MemoryPerTRES == "",
		Exclusive: slices.Contains(j.Shared, "none") || slices.Contains(j.Exclusive, "true"),
		Features:  j.Features, Required: j.Required.Joined(), Excluded: j.Excluded.Joined(),
		Switches: cmp.Or(j.Switches.Int(), j.MinimumSwitches.Int()), Segment: j.Segment.Int16(),
	}
}

// jsonResources is job_resources, which changed its shape in 24.05.
type jsonResources struct {
	// Nodes is a host list in the old shape.
	Nodes json.RawMessage
	Old   json.RawMessage `json:"allocated_nodes"`
}

// shares returns nil for a shape that it does not know: the job's TRES then serve, spread evenly.
func (r jsonResources) shares() []Share {
	var shares []Share
	var nodes struct {
		Allocation []struct {
			Name   string
			CPUs   struct{ Count Number }
			Memory struct{ Allocated Number }
		}
	}
	if json.Unmarshal(r.Nodes, &nodes) == nil {
		for _, n := range nodes.Allocation {
			shares = append(shares, Share{Node: n.Name, CPUs: n.CPUs.Count.Int(), Memory: n.Memory.Allocated.Int()})
		}
		return shares
	}
	var old []struct {
		Nodename string
		Sockets  map[string]struct{ Cores map[string]string }
		Memory   Number `json:"memory_allocated"`
	}
	if json.Unmarshal(r.Old, &old) != nil {
		return nil
	}
	for _, n := range old {
		share := Share{Node: n.Nodename, Memory: n.Memory.Int()}
		for _, socket := range n.Sockets {
			for _, use := range socket.Cores {
				if strings.HasPrefix(use, "allocated") {
					share.Cores++
				}
			}
		}
		shares = append(shares, share)
	}
	return shares
}
