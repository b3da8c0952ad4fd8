package record

import (
	"slices"
	"strings"
)

// Layout is how a job wants its tasks laid on nodes. A figure that is not given is 0.
type Layout struct {
	// These are the options of the same names. TmpDisk is --tmp, in megabytes.
	CPUsPerTask, TasksPerCore, TasksPerSocket, CoresPerSocket, ThreadsPerCore, TmpDisk int
	// CPUsGiven and MemoryGiven say that the owner named the CPUs of a task, or the memory of a node or a CPU, so
	// that no default holds.
	CPUsGiven, MemoryGiven bool
	// Sizes lists the numbers of nodes that --nodes allows, such as "1-2,4,8". It is empty for one number or one range.
	Sizes string
	// Prefer is --prefer.
	Prefer string
	// Contiguous is --contiguous, Spread is --spread-job, and BindGPUs is --gres-flags=enforce-binding.
	Contiguous, Spread, BindGPUs bool
	// Oversubscribe says that the job may share its CPUs, by its own option or by its partition's.
	Oversubscribe bool
}

// Conditions are what a job needs beside room on its nodes.
type Conditions struct {
	// These are --licenses, --bb, --network, --extra and --mcs-label.
	Licenses, BurstBuffer, Network, Extra, MCSLabel string
	// Reboot is --reboot. ExclusiveUser and ExclusiveMCS are --exclusive=user and --exclusive=mcs.
	Reboot, ExclusiveUser, ExclusiveMCS bool
	// Group is the Unix group under which the job runs.
	Group string
}

// jsonOptions has the fields of a job in JSON that only its Layout and its Conditions need.
type jsonOptions struct {
	CPUsPerTask    Number `json:"cpus_per_task"`
	TasksPerCore   Number `json:"tasks_per_core"`
	TasksPerSocket Number `json:"tasks_per_socket"`
	CoresPerSocket Number `json:"cores_per_socket"`
	ThreadsPerCore Number `json:"threads_per_core"`
	TmpDisk        Number `json:"minimum_tmp_disk_per_node"`
	Sizes          words  `json:"job_size_str"`
	BurstBuffer    string `json:"burst_buffer"`
	MCSLabel       string `json:"mcs_label"`
	Group          string `json:"group_name"`

	Prefer, Licenses, Network, Extra string
	Contiguous, Reboot               bool
}

// hasFlag reports whether the job has a flag. Each version has its own name for some flags.
func (j *jsonJob) hasFlag(names ...string) bool {
	return slices.ContainsFunc(j.Flags, func(flag string) bool { return slices.Contains(names, flag) })
}

// isShared reports whether the job's "shared" or "exclusive" field has a word, such as "user" for --exclusive=user.
// Which of the two fields has it depends on the version of Slurm.
func (j *jsonJob) isShared(word string) bool {
	return slices.Contains(j.Shared, word) || slices.Contains(j.Exclusive, word)
}

func (j *jsonJob) layout() Layout {
	return Layout{
		CPUsPerTask:    j.CPUsPerTask.Int16(),
		TasksPerCore:   j.TasksPerCore.Int16(),
		TasksPerSocket: j.TasksPerSocket.Int16(),
		CoresPerSocket: j.CoresPerSocket.Int16(),
		ThreadsPerCore: j.ThreadsPerCore.Int16(),
		TmpDisk:        j.TmpDisk.Int32(),
		CPUsGiven:      j.hasFlag("JOB_CPUS_SET", "EXACT_CPU_COUNT_REQUESTED") || j.CPUsPerTask.Int16() > 1,
		MemoryGiven:    j.hasFlag("JOB_MEM_SET", "EXACT_MEMORY_REQUESTED"),
		Sizes:          j.Sizes.Joined(),
		Prefer:         j.Prefer,
		Contiguous:     j.Contiguous,
		Spread:         j.hasFlag("SPREAD_JOB"),
		BindGPUs:       j.hasFlag("GRES_ENFORCE_BIND", "GRES_BINDING_ENFORCED"),
		Oversubscribe:  j.isShared("oversubscribe") || j.isShared("shared"),
	}
}

func (j *jsonJob) conditions() Conditions {
	return Conditions{
		Licenses:      j.Licenses,
		BurstBuffer:   j.BurstBuffer,
		Network:       j.Network,
		Extra:         j.Extra,
		MCSLabel:      j.MCSLabel,
		Reboot:        j.Reboot,
		ExclusiveUser: j.isShared("user"),
		ExclusiveMCS:  j.isShared("mcs"),
		Group:         j.Group,
	}
}

// setMemory fills in the memory fields of r, whose MemoryGiven and Total must be set already.
func (j *jsonJob) setMemory(r *Request) {
	// A memory_per_tres of "gpu:N", with no "gres" before it, is the default DefMemPerGPU. Slurm shows that default even
	// if the owner gave --mem or --mem-per-cpu. The owner's figure is then only in r.Total, so no field is set here.
	if r.MemoryGiven && strings.HasPrefix(j.MemoryPerTRES, "gpu") {
		return
	}
	r.MemoryPerGPU = j.MemoryPerTRES
	r.MemoryPerNode = j.MemoryPerNode.Int()
	r.MemoryPerCPU = j.MemoryPerCPU.Int()
	// 0 MB stands for all of a node's memory. The owner may write --mem=0, and 0 is also the default where the cluster has
	// no other. A 0 that the owner did not write is not taken so if the job's total lists other resources but no memory.
	namesNone := r.MemoryPerNode == 0 && r.MemoryPerCPU == 0 && r.MemoryPerGPU == ""
	totalHasNone := r.Total != "" && !strings.Contains(r.Total, "mem=")
	r.AllMemory = namesNone && (r.MemoryGiven || j.MemoryPerNode.Set && !totalHasNone)
}
