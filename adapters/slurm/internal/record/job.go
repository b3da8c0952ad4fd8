package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
)

// jsonJob is a job of "squeue --json" or slurmrestd's /jobs. Where versions name a field differently, it has both.
// The fields are Slurm's own; [Job] and [Request] give their meanings and units.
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

	Requested      optionalString `json:"tres_req_str"`
	PerJob         optionalString `json:"tres_per_job"`
	PerNode        optionalString `json:"tres_per_node"`
	PerSocket      optionalString `json:"tres_per_socket"`
	PerTask        optionalString `json:"tres_per_task"`
	CPUsPerTRES    string         `json:"cpus_per_tres"`
	MemoryPerTRES  string         `json:"memory_per_tres"`
	NodeCount      Number         `json:"node_count"`
	MaxNodes       Number         `json:"max_nodes"`
	SocketsPerNode Number         `json:"sockets_per_node"`
	Tasks, CPUs    Number
	TasksPerNode   Number `json:"tasks_per_node"`
	CPUsPerNode    Number `json:"minimum_cpus_per_node"`
	MemoryPerNode  Number `json:"memory_per_node"`
	MemoryPerCPU   Number `json:"memory_per_cpu"`
	Required       words  `json:"required_nodes"`
	Excluded       words  `json:"excluded_nodes"`
	jsonLocality
	jsonOptions

	ScheduledNodes words         `json:"scheduled_nodes"`
	Allocated      string        `json:"tres_alloc_str"`
	GRESDetail     []string      `json:"gres_detail"`
	Resources      jsonResources `json:"job_resources"`
}

// decodeJobs decodes a list of jobs from slurmctld or from accounting. Only a job from accounting has the keys
// "state" and "time".
func decodeJobs(entries []json.RawMessage) ([]Job, error) {
	var first struct{ State, Time json.RawMessage }
	if len(entries) > 0 && json.Unmarshal(entries[0], &first) == nil && first.State != nil && first.Time != nil {
		return decodeEachJob(entries, (*jsonSacctJob).record)
	}
	// If a version renamed the fields that tell of GPUs, every job would seem to need none.
	hasGPUFields := len(entries) == 0
	jobs, err := decodeEachJob(entries, func(j *jsonJob) (Job, error) {
		hasGPUFields = hasGPUFields || j.Requested.present || j.PerJob.present || j.PerNode.present || j.PerTask.present ||
			j.PerSocket.present
		return j.record()
	})
	if err == nil && !hasGPUFields {
		return nil, errMissing("every job's tres_req_str")
	}
	return slices.DeleteFunc(jobs, func(j Job) bool { return j.isDiscarded() }), err
}

// isDiscarded reports whether the record is what is left of a federated job's earlier copy. A cluster that is given a job
// anew, as after a requeue, revokes that copy and takes its id away, but lists it until its next purge.
func (j *Job) isDiscarded() bool { return j.ID == "" && slices.Contains(j.States, "REVOKED") }

// record converts the job. With an error, it still returns all that could be read.
func (j *jsonJob) record() (Job, error) {
	job := Job{
		Tasks:         j.ArrayTasks,
		Throttle:      j.ArrayMaxTasks.Int(),
		Heterogeneous: j.HetJobID.Value > 0,
		Cluster:       j.Cluster,
		Name:          j.Name,
		User:          j.UserName,
		Account:       j.Account,
		QOS:           j.QOS,
		Comment:       j.Comment,
		Partitions:    j.Partition,
		States:        j.JobState.Upper(),
		Siblings:      j.Siblings,
		Origin:        j.Origin,
		Reason:        j.StateReason,
		Dependency:    j.Dependency,
		Reservation:   j.Reservation,
		// "scontrol hold" sets the priority to 0.
		Held:            j.Priority.Set && j.Priority.Value == 0,
		Priority:        j.Priority.Value,
		Requeueable:     j.Requeue && j.BatchFlag,
		Restarts:        j.Restarts.Int(),
		Limit:           j.TimeLimit,
		MinLimit:        j.TimeMinimum.Int(),
		Submitted:       j.Submit.Time(),
		Eligible:        j.Eligible.Time(),
		Started:         j.Start.Time(),
		Ended:           j.End.Time(),
		Deadline:        j.Deadline.Time(),
		PreemptableFrom: j.Preemptable.Time(),
		Request:         j.request(),
		Conditions:      j.conditions(),
		ExpectedNodes:   j.ScheduledNodes.Joined(),
		Nodes:           j.Nodes.Joined(),
		Allocated:       j.Allocated,
		GRES:            j.GRESDetail,
		NodeAllocations: j.Resources.nodeAllocations(),
	}
	if job.User == "" && j.UserID.Set {
		job.User = strconv.Itoa(j.UserID.Int())
	}
	nice, _ := strconv.ParseInt(string(j.Nice), 10, 64) // null gives 0.
	job.Nice = int64(int32(nice))                       // 22.05 writes a negative nice as an unsigned number.
	job.setIDs(j.JobID, j.ArrayJobID, j.ArrayTaskID)
	if job.isDiscarded() {
		return job, nil
	}
	return job, job.checkRequired("job_state")
}

// Billing returns the "billing" TRES of the job's run, or else of its request. That is its CPUs, unless its partition has
// TRESBillingWeights.
func (j *Job) Billing() int { return countIn(cmp.Or(j.Allocated, j.Request.Total), "billing").Int() }

// checkRequired fails if the job has no id or no state. stateField names the state's key in the error.
func (j *Job) checkRequired(stateField string) error {
	switch {
	case j.ID == "":
		return errMissing("job_id")
	case len(j.States) == 0:
		return errMissing(stateField)
	}
	return nil
}

// setIDs sets ID, Serial and Array from Slurm's numbers for the record, its array and its task. Serial is always the
// record's number, and ID is what users type: "12", or "12_3" for a task. array is 0 for a job in no array, and task
// is unset for the record of an array's waiting tasks.
func (j *Job) setIDs(id, array, task Number) {
	if id.Set {
		j.ID = strconv.Itoa(id.Int())
		j.Serial = j.ID
	}
	if array.Value == 0 {
		return
	}
	j.Array = strconv.Itoa(array.Int())
	j.ID = j.Array
	if task.Set {
		j.ID = fmt.Sprintf("%s_%d", j.Array, task.Value)
		// The record is of one task, and not of the array's waiting tasks.
		j.Tasks = ""
	}
}

// request returns what the job asked for.
func (j *jsonJob) request() Request {
	r := Request{
		Total:          j.Requested.value,
		PerJob:         j.PerJob.value,
		PerNode:        j.PerNode.value,
		PerSocket:      j.PerSocket.value,
		PerTask:        j.PerTask.value,
		CPUsPerGPU:     j.CPUsPerTRES,
		NodeCount:      j.NodeCount.Int(),
		MaxNodes:       j.MaxNodes.Int(),
		SocketsPerNode: j.SocketsPerNode.Int16(),
		TaskCount:      j.Tasks.Int(),
		TasksPerNode:   j.TasksPerNode.Int16(),
		CPUs:           j.CPUs.Int(),
		CPUsPerNode:    j.CPUsPerNode.Int16(),
		// Slurm shows --exclusive as "shared": "none", or as "exclusive": "true".
		Exclusive: slices.Contains(j.Shared, "none") || slices.Contains(j.Exclusive, "true"),
		Features:  j.Features,
		Required:  j.Required.Joined(),
		Excluded:  j.Excluded.Joined(),
		Locality:  j.locality(),
		Layout:    j.layout(),
	}
	j.setMemory(&r)
	return r
}
