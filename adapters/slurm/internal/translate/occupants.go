package translate

import (
	"maps"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// occupy adds like to the state as an occupant of modelNodes. If the state's last occupant differs from like only in its
// nodes, modelNodes are added to that one instead. Without nodes or without resources, nothing is added.
func (t *translator) occupy(modelNodes []*modelNode, like model.Occupant) {
	if len(modelNodes) == 0 || len(like.Resources) == 0 {
		return
	}
	if n := len(t.state.Occupants); n > 0 {
		last := &t.state.Occupants[n-1]
		sameTimes := last.From.Equal(like.From) && last.Until.Equal(like.Until)
		if sameTimes && last.Reason == like.Reason && last.WholeRacks == like.WholeRacks && maps.Equal(last.Resources, like.Resources) {
			last.Nodes = append(last.Nodes, nodeNames(modelNodes)...)
			return
		}
	}
	like.Nodes = nodeNames(modelNodes)
	t.state.Occupants = append(t.state.Occupants, like)
}

// keptApart reports whether a job shares its nodes only with jobs of its own user, or of its own MCS label.
func (t *translator) keptApart(job *record.Job) bool {
	if job.ExclusiveUser || job.ExclusiveMCS {
		return true
	}
	// The setting may end in a list of labels: "enforced,select:physics|math".
	modes, _, _ := strings.Cut(t.Policy.Settings["MCSParameters"], ":")
	return job.MCSLabel != "" && hasAny(strings.Split(strings.ToLower(modes), ","), "select")
}

// closeKeptNodes keeps all other jobs off the hosts of a running job that is kept apart, until its time limit ends, since
// the plan cannot open a node to the jobs of one user alone. It adds an occupant that takes all CPUs of each host on which
// the job leaves GPUs free. modelNodes has the node of each of o.Holds.
func (t *translator) closeKeptNodes(job *record.Job, o *model.Observed, modelNodes []*modelNode) {
	inExclusivePartition := len(job.Partitions) == 1 && t.partitionNamed(job.Partitions[0]).ExclusiveUser
	if o.Phase != model.PhaseRunning || !t.keptApart(job) && !inExclusivePartition {
		return
	}
	var until time.Time
	if o.LimitKind == model.LimitSet {
		until = o.Started.Add(o.Limit)
		if !until.After(t.Now) { // The job runs over its limit.
			until = t.Now.Add(time.Minute)
		}
	}
	var notFull []*modelNode
	for i, node := range modelNodes {
		if o.Holds[i].GPUs < node.host.gpus {
			notFull = append(notFull, node.host.modelNodes...)
		}
	}
	t.occupy(distinctNodes(notFull), model.Occupant{
		Until:     until,
		Resources: model.Resources{model.MilliCPUs: model.AllOfIt},
		Reason:    "kept for one user or MCS label",
	})
}

// distinctNodes returns the nodes without repeats, in their order.
func distinctNodes(modelNodes []*modelNode) (distinct []*modelNode) {
	seen := map[*modelNode]bool{}
	for _, node := range modelNodes {
		if !seen[node] {
			seen[node] = true
			distinct = append(distinct, node)
		}
	}
	return distinct
}
