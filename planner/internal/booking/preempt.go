package booking

import (
	"fmt"
	"slices"
	"strings"

	"dayahead/model"
)

// Victims are the running jobs that a waiting job may preempt. Jobs with the same victims should share one value.
type Victims struct {
	// Order maps a victim's index in the snapshot to its position, from 0, in the order in which the scheduler preempts.
	// It has only the victims that are planned, and whose GPUs a preemption would free.
	Order map[int]int
	// Nodes names the nodes on which any of the victims runs, whether it is in Order or not.
	Nodes map[string]bool
}

// QueuedJob is a waiting job as its scheduler sees it.
type QueuedJob struct {
	// Job is the job's index in the snapshot.
	Job int
	// Pools are those in which the scheduler would start the job.
	Pools []string
	// Victims is nil if the job may preempt nobody.
	Victims *Victims
	// FreesCaps is set if the scheduler also preempts to make room in the job's caps, and not only on nodes.
	FreesCaps bool
}

// CouldPreempt reports, for each waiting job, whether one of its victims runs where the job could take its place.
// Whether the job then does preempt depends on which jobs start and end before it.
func (b *Board) CouldPreempt(jobs []QueuedJob) []bool {
	// Jobs of one shape have the same answer.
	type shape struct {
		victims                  *Victims
		pools, nodeSet, excluded string
		gpusPerNode              int
	}
	byShape := map[shape]bool{}
	answers := make([]bool, len(jobs))
	for i, waiting := range jobs {
		if waiting.Victims == nil {
			continue
		}
		j := &b.jobs[waiting.Job]
		key := shape{waiting.Victims, strings.Join(waiting.Pools, "\n"), j.NodeSet, j.Excluded, j.GPUsPerNode}
		if _, done := byShape[key]; !done {
			byShape[key] = b.reachesVictim(waiting)
		}
		answers[i] = byShape[key]
	}
	return answers
}

// reachesVictim reports whether one of a job's victims runs on a node that the job may use.
// If the job also preempts to make room in its caps, any victim counts, wherever it runs.
func (b *Board) reachesVictim(waiting QueuedJob) bool {
	j := &b.jobs[waiting.Job]
	if waiting.FreesCaps {
		return true
	}
	for name := range waiting.Victims.Nodes {
		n := b.nodes[name]
		if n != nil && slices.Contains(waiting.Pools, n.pool.Name) && j.GPUsPerNode <= n.pool.GPUsPerNode && b.rules.MayUse(j.Job, name) {
			return true
		}
	}
	return false
}

// Preemptions plays a queue forward as a scheduler with backfill would: in the queue's order, each job takes the first
// start that delays no job before it. A start that needs a preemption is booked, and its victims are marked as Preempted.
// The other starts are left to the solver.
func (b *Board) Preemptions(queue []QueuedJob) {
	queue = queue[:min(len(queue), queueDepth)]
	// Jobs behind the last one that may preempt change nothing.
	for len(queue) > 0 && queue[len(queue)-1].Victims == nil {
		queue = queue[:len(queue)-1]
	}
	table := b.newTimetable()
	starts := map[*job]playedStart{}
	preemptorOf := map[*job]*job{}
	for _, waiting := range queue {
		q := queued{QueuedJob: waiting, job: &b.jobs[waiting.Job]}
		s := table.firstStart(q)
		// Without nodes, the job has no start inside the horizon.
		if s.nodes == nil {
			continue
		}
		// This also cuts the victims' runs short, so that each one's until is the slot of its preemption.
		table.start(q, s)
		starts[q.job] = s
		for _, v := range s.victims {
			preemptorOf[v.job] = q.job // A job further back in the queue overwrites this if it preempts v sooner.
		}
	}
	victimIDs := map[*job][]string{}
	for i := range b.jobs {
		v := &b.jobs[i]
		if by := preemptorOf[v]; by != nil {
			v.Preempted = &model.Preempted{By: by.ID, At: b.grid.Time(table.running[v].until), Cancels: v.facts.Preemptible.Cancels}
			victimIDs[by] = append(victimIDs[by], v.ID)
		}
	}
	for j, ids := range victimIDs {
		s := starts[j]
		j.Booked = &model.Booking{
			Start: b.grid.Time(s.slot), Pool: s.nodes[0].pool.Name, Nodes: sortedNames(s.nodes),
			Preempts: true, Reason: preemptionReason(ids),
		}
	}
}

func preemptionReason(victims []string) string {
	list := "job " + strings.Join(victims[:min(len(victims), maxVictimsNamed)], ", job ")
	if len(victims) > maxVictimsNamed {
		list += fmt.Sprintf(" and %d more", len(victims)-maxVictimsNamed)
	}
	return "the scheduler is expected to start it then, by preempting " + list
}
