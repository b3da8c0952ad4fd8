package model

import "time"

// Job is a waiting or running job in a snapshot. It needs all its Nodes at once, in one pool.
type Job struct {
	ID        string    `json:"id"`
	Name      string    `json:"name,omitzero"`
	User      string    `json:"user,omitzero"`
	Team      string    `json:"team,omitzero"`
	Class     string    `json:"class"`
	Submitted time.Time `json:"submitted,omitzero"`

	Nodes       int `json:"nodes"`
	GPUsPerNode int `json:"gpus_per_node"`
	// Takes gives, by pool, how many GPUs of each node the job takes up where that is more than
	// GPUsPerNode, as on larger nodes that it wants whole.
	Takes map[string]int `json:"takes,omitzero"`
	// Needs is what the job takes of each of its nodes beside GPUs.
	Needs Resources `json:"needs,omitzero"`
	// MaxRacks of zero means the fewest of the pool's racks that could hold the gang.
	MaxRacks int `json:"max_racks,omitzero"`
	// RackRules are by pool.
	RackRules map[string]RackRule `json:"rack_rules,omitzero"`

	GPUMemoryGB float64 `json:"gpu_memory_gb,omitzero"`
	// GPUTypes and Sites say where the job may run: nil is anywhere, empty is nowhere.
	GPUTypes []string `json:"gpu_types,omitzero"`
	Sites    []string `json:"sites,omitzero"`
	// NodeSet names the only nodes that a new run may use.
	NodeSet string `json:"node_set,omitzero"`
	// Excluded names a node set that a new run may not use.
	Excluded string `json:"excluded,omitzero"`

	// Work is the forecast run time that is left, at speed 1.
	Work Duration `json:"work"`
	// Spread is the uncertainty of Work. It is for information, and changes no plan.
	Spread *Spread `json:"spread,omitzero"`
	// Limit is the time that the scheduler allows a new run, on any GPU. Zero means none is known. It is the job's time
	// limit.
	Limit     Duration  `json:"limit,omitzero"`
	NotBefore time.Time `json:"not_before,omitzero"`
	// NotBeforeReason, if set, is shown to people instead of the time NotBefore. It is for a NotBefore that only stands
	// for some condition which the job waits for.
	NotBeforeReason string    `json:"not_before_reason,omitzero"`
	Deadline        time.Time `json:"deadline,omitzero"`
	// DeadlineMargin is how long before its deadline the job should end, since Work is only a forecast.
	DeadlineMargin Duration `json:"deadline_margin,omitzero"`
	// Stake is an extra penalty for a missed deadline, added to the class's Late. It is not real money, and counts as
	// Terms.Caution. The planner makes it grow with the job's size, so that the cost of pausing many small jobs does
	// not outweigh one large job's deadline.
	Stake float64 `json:"stake,omitzero"`
	// Resuming says that a waiting job was paused, so its next run begins with the policy's Restart time.
	Resuming bool `json:"resuming,omitzero"`
	// Checkpoint says that the job can be paused, and may use spot nodes.
	Checkpoint bool `json:"checkpoint,omitzero"`
	// SentToCloud says that the job's owner submitted it to rented nodes, so the rules on who may rent do not apply.
	SentToCloud bool `json:"sent_to_cloud,omitzero"`
	// Weight scales the value of the job's work and of its wait. Nil means 1.
	Weight *float64 `json:"weight,omitzero"`
	// Charge says whether the job is within its team's budget. It is empty where there are no budgets.
	Charge Charge `json:"charge,omitzero"`
	// MinRuntime is how long after each start the job is not paused, unless its Charge is Free.
	MinRuntime Duration `json:"min_runtime,omitzero"`
	// Tier ranks waiting jobs: none is made to wait for a job of a lower tier.
	Tier int `json:"tier,omitzero"`
	// Caps names the snapshot's Caps that the job counts against while it holds nodes.
	Caps []string `json:"caps,omitzero"`
	// After lists the jobs that must end before a waiting job starts.
	After []string `json:"after,omitzero"`

	Data *Data `json:"data,omitzero"`
	// Running is nil for a waiting job.
	Running *Running `json:"running,omitzero"`
	Planned *Planned `json:"planned,omitzero"`
	Booked  *Booking `json:"booked,omitzero"`
	// Preempted says that the scheduler is expected to end the present run for another job.
	Preempted *Preempted `json:"preempted,omitzero"`
}

// GPUs returns the size of the gang.
func (j *Job) GPUs() int { return j.Nodes * j.GPUsPerNode }

// TakesIn returns how many GPUs of each of its nodes the job takes up in a pool.
func (j *Job) TakesIn(pool string) int { return max(j.GPUsPerNode, j.Takes[pool]) }

// Spread is how far a job's work may be from its forecast: one job in ten needs less than Least, and one in ten more
// than Most.
type Spread struct {
	Least Duration `json:"least"`
	Most  Duration `json:"most"`
}

// Data is what a job reads, and where that lies.
type Data struct {
	GB    float64  `json:"gb"`
	Sites []string `json:"sites"`
	// Arriving gives, by site, the end of a copy under way. A waiting job waits for it, and does not pay again.
	Arriving map[string]time.Time `json:"arriving,omitzero"`
}

// Running says where a job runs now.
type Running struct {
	Pool  string   `json:"pool"`
	Nodes []string `json:"nodes"`
	// Resources has what the job holds beside GPUs, for each of its nodes on which that differs from its Needs.
	Resources map[string]Resources `json:"resources,omitzero"`
	// Since is when this run began.
	Since time.Time `json:"since,omitzero"`
	// ProtectedUntil is the time before which the job may not be paused. MinRuntime may protect it for longer.
	ProtectedUntil time.Time `json:"protected_until,omitzero"`
}

// Planned is a job's part in the last plan: the Pool and Start of a waiting job, or the Pause of a running one.
type Planned struct {
	Pool  string    `json:"pool,omitzero"`
	Start time.Time `json:"start,omitzero"`
	Pause time.Time `json:"pause,omitzero"`
}
