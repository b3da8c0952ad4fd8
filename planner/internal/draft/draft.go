package draft

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/reach"
	"dayahead/planner/internal/settings"
)

// Draft is one job that a cluster reported, with the [model.Job] that is being made of it for a snapshot.
type Draft struct {
	Cluster  *fleet.Cluster
	Observed *model.Observed
	Now      time.Time

	// Job is what the snapshot will have, unless LeftAlone says why the job is not planned.
	Job       model.Job
	LeftAlone error
	Warnings  []string

	// Tags is what the job's tags and the site's rules grant it.
	Tags settings.Granted
	// Reach is the nodes that the job may use.
	Reach *reach.Reach
	// Home lists the pools of a waiting job's home that it fits.
	Home []string
	// Speed is the range of speeds of the GPUs that the job fits.
	Speed SpeedRange
	// Stopping is set for a job that is writing its checkpoint. This draft then describes the job as it will wait in the
	// queue, and Stopping describes the run that still holds nodes.
	Stopping *Draft
	// Stalled says that the job's NotBefore is only Dayahead's guess, since the scheduler has failed to start the job when
	// it was planned. The scheduler may still start it at any time.
	Stalled bool
	// Off lists the levers that must not be used on the job, because they could lead to a preemption or the job is about to
	// be preempted. Package policy sets it.
	Off []model.ActionKind

	// DelayRatio is what an hour's delay of a waiting job costs, over the GPU-hours that the job needs. Package policy sets
	// it, except under budgets.
	DelayRatio float64

	maker *Maker
}

// IsLeftAlone reports whether the job is kept out of the plan.
func (d *Draft) IsLeftAlone() bool { return d.LeftAlone != nil }

// Warn adds a warning about the job.
func (d *Draft) Warn(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}

// fill sets d.Job from the observed job, one aspect after the other. An error is the reason to leave the job alone.
func (d *Draft) fill() (err error) {
	o := d.Observed
	d.Tags = settings.Grant(d.maker.Config, d.Cluster.Cluster, o)
	d.Warnings = d.Tags.Warnings
	switch {
	case o.LeftAlone != "":
		return errors.New(o.LeftAlone)
	case o.Phase == model.PhaseRunning:
		err = d.setRunning()
	case o.Phase != model.PhaseWaiting:
		err = fmt.Errorf("it is %s", o.Phase)
	case o.GPUsPerNode == 0:
		err = errors.New("it asks for no GPUs")
	case o.Nodes < 1 || o.GPUsPerNode < 0:
		err = fmt.Errorf("it asks for %d nodes of %d GPUs", o.Nodes, o.GPUsPerNode)
	}
	if err != nil {
		return err
	}
	if err := d.setPlacement(); err != nil {
		return err
	}
	d.setTimes()
	d.setData()
	d.restrictToAvailableLevers()
	if d.Speed, err = d.checkFit(); err != nil {
		return err
	}
	d.avoidSitesOfStalls()
	weight := d.weight()
	d.Job.Weight = &weight
	d.setWork(d.Speed)
	return nil
}

// IsFreeToStart reports whether the job is waiting and could start now: it waits neither for another job nor for a begin time.
func (d *Draft) IsFreeToStart() bool {
	return d.Job.Running == nil && len(d.Job.After) == 0 && (d.Job.NotBefore.IsZero() || d.Stalled)
}

// AddNodeSets adds to a snapshot the node sets that the job refers to.
func (d *Draft) AddNodeSets(s *model.Snapshot) {
	if _, added := s.NodeSets[d.Job.Excluded]; !added && d.Job.Excluded != "" {
		notInFleet := func(node string) bool { return d.maker.Fleet.PoolOf[node] == nil }
		s.NodeSets[d.Job.Excluded] = slices.DeleteFunc(slices.Clone(d.Cluster.Names(d.Cluster.NodeSets[d.Observed.Excluded])), notInFleet)
	}
	if d.Reach.NodeSet != "" {
		s.NodeSets[d.Reach.NodeSet] = d.Reach.Nodes
	}
}
