package sim

import (
	"cmp"
	"strconv"
	"time"

	"dayahead/model"
)

// observe returns a job as Read shows it: the cached description, with the fields that change as time passes.
func (c *Cluster) observe(t *Ticket) model.Observed {
	if t.cached == nil {
		t.cached = c.describeJob(t)
	}
	o := *t.cached
	o.Priority = t.queued.Priority()
	if t.startTime > c.now {
		o.Steering.StartTime = timeOf(t.startTime)
	}
	if t.Phase != model.PhaseWaiting {
		return o
	}
	// notBefore is the end of the wait after a requeue.
	if t.notBefore > c.now {
		o.NotBefore = timeOf(t.notBefore)
	}
	// If the last round of backfill booked nodes for the job, those are its expected start.
	if booking, isBooked := c.scheduler.Booking(&t.queued); isBooked {
		o.ExpectedStart = timeOf(max(c.now, booking.Start))
		o.ExpectedNodes = nodeNames(c.nodesOf(booking.Nodes))
	}
	return o
}

// describeJob returns the part of what Read shows that changes only when something happens to the job itself, and so
// can be cached.
func (c *Cluster) describeJob(t *Ticket) *model.Observed {
	job := t.job
	o := &model.Observed{
		ID:   model.JobID{Cluster: Name, ID: job.ID, Submitted: timeOf(t.submitted)},
		Name: job.Name, User: job.User, Account: job.Team, QOS: job.QOS, Tags: t.tags(), Phase: t.Phase,
		GPUs: job.GPUs, Nodes: t.Nodes, GPUsPerNode: t.GPUsPerNode, MaxRacks: t.MaxRacks,
		GPUTypes: job.GPUTypes, NodeSet: cmp.Or(job.partition, homeNodeSet(job.Site)),
		LimitKind: model.LimitUnset, Requeueable: true, Restarts: t.restarts,
		// Earlier is the work that checkpoints hold from earlier runs, as a run time at speed 1.
		Earlier:  time.Duration(t.savedWork) * time.Second,
		Steering: model.Steering{Boost: t.queued.Boost, Pools: poolNames(t.placement)},
	}
	t.describePreemption(o)
	if job.Limit > 0 {
		o.Limit, o.LimitKind = time.Duration(t.queued.Limit)*time.Second, model.LimitSet
	}
	if t.reservation != nil {
		o.Steering.Reservation = &t.reservation.Reservation
	}
	if t.Phase == model.PhaseWaiting {
		return o
	}
	run := &c.log.Runs[t.runIndex]
	o.Started, o.Ended = run.Start, run.End
	// As in Slurm, a job's clock starts again once its cloud nodes have booted.
	if booted := run.Start.Unix() + t.Pool.state.BootTime; booted <= c.now {
		o.Started = timeOf(booted)
	}
	if t.holds == nil {
		for _, n := range t.heldNodes {
			t.holds = append(t.holds, model.Hold{Node: n.name, GPUs: t.GPUsPerNode, Share: float64(t.GPUsPerNode)})
		}
	}
	o.Holds = t.holds
	return o
}

// tags returns the tags that the job's owner would give it on a real cluster.
func (t *Ticket) tags() map[string]string {
	job := t.job
	tags := map[string]string{"class": job.Class}
	if t.Deadline != Never {
		tags["deadline"] = timeOf(t.Deadline).Format(time.RFC3339)
	}
	if job.Checkpoint {
		tags["checkpoint"] = "USR1"
	}
	if t.data != nil {
		tags["data"] = t.data.name
	}
	if job.AnySite {
		tags["sites"] = "any"
	}
	if job.Rent {
		tags["rent"] = "yes"
	}
	if job.GPUMemoryGB > 0 {
		tags["gpu_memory"] = strconv.FormatFloat(job.GPUMemoryGB, 'f', -1, 64)
	}
	if job.MinRuntime > 0 {
		tags["min_runtime"] = job.MinRuntime.String()
	}
	if job.MaxRacks > 0 {
		tags["max_racks"] = strconv.Itoa(job.MaxRacks)
	}
	return tags
}

func poolNames(pools []*Pool) []string {
	var names []string
	for _, p := range pools {
		names = append(names, p.Name)
	}
	return names
}
