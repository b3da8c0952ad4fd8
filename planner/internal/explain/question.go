package explain

import (
	"errors"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/cycle"
)

// ErrBadQuestion marks a question that is empty or names what the plan does not have.
var ErrBadQuestion = errors.New("the question cannot be answered")

// Question is changes to try on the latest plan, all at once. Names are as in the snapshot.
type Question struct {
	Submit *NewJob `json:"submit,omitzero"`
	// LoseRacks and LoseNodes go down now, with the jobs on them. A rack is "rack" or "pool/rack".
	LoseRacks []string `json:"lose_racks,omitzero"`
	LoseNodes []string `json:"lose_nodes,omitzero"`
	// AddRacks gives, by pool, how many racks like its largest are added.
	AddRacks map[string]int `json:"add_racks,omitzero"`
	// Deadlines gives, by job, its new deadline.
	Deadlines map[string]time.Time `json:"deadlines,omitzero"`
}

// NewJob is a job as its owner would submit it. The site's rules apply, and it runs to its limit.
type NewJob struct {
	// Cluster is its home. Empty means the first.
	Cluster string `json:"cluster,omitzero"`
	Name    string `json:"name,omitzero"`
	User    string `json:"user,omitzero"`
	Account string `json:"account,omitzero"`
	QOS     string `json:"qos,omitzero"`
	// Queues are its partitions or queues at home. None means all nodes.
	Queues []string `json:"queues,omitzero"`
	// GPUs is how many it needs in all, shared evenly by Nodes. Without Nodes it takes the fewest.
	GPUs     int            `json:"gpus"`
	Nodes    int            `json:"nodes,omitzero"`
	GPUTypes []string       `json:"gpu_types,omitzero"`
	Limit    model.Duration `json:"limit,omitzero"`
	// Tags are as in a job's comment: "deadline" is "6h", "sites" is "any".
	Tags map[string]string `json:"tags,omitzero"`
	// Direct allows only the pools that the job can be submitted to without steering: its home, and own pools that have its data.
	// The answer then has no Start and no Delay.
	Direct bool `json:"direct,omitzero"`
}

// Answer is what a question's changes would do.
type Answer struct {
	// Cycle and At say which plan was asked.
	Cycle int64     `json:"cycle"`
	At    time.Time `json:"at"`
	// Before and After are the costs without and with the changes, after the same search.
	Before     model.Terms `json:"before"`
	After      model.Terms `json:"after"`
	CostChange float64     `json:"cost_change"`
	// Submitted is where the plan would run the new job.
	Submitted *Outcome `json:"submitted,omitzero"`
	// Start is when the new job would start in the present mode, as why would forecast it. Unknown says why there is none.
	Start   cycle.Range `json:"start,omitzero"`
	Unknown string      `json:"unknown,omitzero"`
	// Affected are the other jobs that fare differently, by the size of their change in cost.
	Affected []Effect `json:"affected"`
	// Warnings are about the new job's tags.
	Warnings []string `json:"warnings,omitzero"`
}

// Effect is what a change does to one job.
type Effect struct {
	ID   string `json:"id"`
	Name string `json:"name,omitzero"`
	User string `json:"user,omitzero"`
	Team string `json:"team,omitzero"`
	// Lost says that it ran on a node that went down. After is its next run.
	Lost   bool    `json:"lost,omitzero"`
	Before Outcome `json:"before"`
	After  Outcome `json:"after"`
	// Delay is how much later the job would start in the present mode, by the model of the scheduler. It is negative if the
	// job would start sooner. Before and After are the plans', which are carried out only where Dayahead steers.
	Delay model.Duration `json:"delay,omitzero"`
	// Stuck says that with the changes, the model no longer has a start for the job. It then has no Delay.
	Stuck bool `json:"stuck,omitzero"`
}
