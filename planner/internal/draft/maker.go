// Package draft turns one job, as its cluster reported it, into a job of the snapshot: where it may run, how much work it
// has left, its deadline and its data. Package policy then weighs the jobs against each other. Start at [Maker.Draft];
// Draft.fill lists the steps.
package draft

import (
	"errors"
	"fmt"
	"time"

	"dayahead/internal/forecast"
	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/datasets"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/panics"
	"dayahead/planner/internal/reach"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/times"
	"dayahead/planner/internal/tracking"
)

// Inputs is everything that a snapshot is made from. Making a snapshot does not change it.
type Inputs struct {
	Config *settings.Config
	Fleet  *fleet.Fleet
	// Facts is what earlier reads have shown, such as the forecast, the pauses and the teams' books.
	Facts tracking.Facts
	// Data says where datasets and checkpoints lie.
	Data datasets.Locations
	// Levers says which clusters are steered, and which levers may not be used there.
	Levers adapter.Levers
	// Assumed is empty except in a what-if.
	Assumed Assumptions
}

// Assumptions are the changes of a what-if that no cluster's state can express. Jobs go by their names in the snapshot.
type Assumptions struct {
	// Deadlines replace the jobs' own, whatever the site's rules permit.
	Deadlines map[string]time.Time
	// NewJob names the job that the what-if submits. It is assumed to run for its whole time limit, whatever the forecast says.
	NewJob string
	// Direct says that the new job is submitted straight to the cluster where it runs, and so needs no lever to get there.
	Direct bool
}

// Maker makes the drafts for one fleet. It caches the reaches and forecasts that many jobs share, and is not safe for
// concurrent use.
type Maker struct {
	Inputs
	// CyclePeriod is the time from one cycle to the next, but at least a slot and at most the horizon.
	CyclePeriod time.Duration

	reaches   *reach.Finder
	estimates map[forecastQuery]forecast.Estimate
	// positions has, for each cluster, the queue positions of the jobs that may be planned, the lowest priority first.
	positions map[*fleet.Cluster][]observed.Position
}

// NewMaker returns a maker for in.Fleet. in.Config must have passed Validate.
func NewMaker(in Inputs) *Maker {
	schedule, _ := settings.ParseSchedule(in.Config.Schedule) // Config.Validate has checked the schedule.
	next := schedule.Next(in.Fleet.Now)
	policy := &in.Config.Policy
	m := &Maker{
		Inputs:      in,
		CyclePeriod: max(time.Duration(policy.Slot), min(schedule.Next(next).Sub(next), time.Duration(policy.Horizon))),
		reaches:     reach.NewFinder(in.Fleet),
		estimates:   map[forecastQuery]forecast.Estimate{},
		positions:   map[*fleet.Cluster][]observed.Position{},
	}
	for _, c := range in.Fleet.Clusters {
		m.positions[c] = positionsOf(c.Jobs)
	}
	return m
}

// Draft returns the draft of job o at a time. o need not be among the jobs of c, so that a job that is new or imagined can
// be drafted. If drafting fails or panics, the draft's LeftAlone says why.
func (m *Maker) Draft(c *fleet.Cluster, o *model.Observed, now time.Time) *Draft {
	d := &Draft{maker: m, Cluster: c, Observed: o, Now: now, Job: model.Job{
		ID: c.Prefix + o.ID.ID, Name: o.Name, User: o.User, Team: o.Account, Submitted: times.WholeSecond(o.ID.Submitted),
		Nodes: o.Nodes, GPUsPerNode: o.GPUsPerNode, Needs: o.Needs,
	}}
	d.LeftAlone = panics.Catch(d.fill)
	return d
}

// Drafts returns a draft for each job of a cluster that has not ended, in the cluster's order.
func (m *Maker) Drafts(c *fleet.Cluster) []*Draft {
	drafts := make([]*Draft, 0, len(c.Jobs))
	seen := make(map[string]bool, len(c.Jobs))
	for i := range c.Jobs {
		o := &c.Jobs[i]
		if o.Phase == model.PhaseEnded {
			continue
		}
		d := m.Draft(c, o, m.Fleet.Now)
		// A job that is writing its checkpoint is planned as the waiting job that it is about to be.
		if next := m.asRequeued(c, o); next != nil {
			stopping := d
			d = m.Draft(c, next, m.Fleet.Now)
			d.Stopping = stopping
		}
		if seen[o.ID.ID] {
			d.LeftAlone = errors.New("the cluster reports two jobs with this id")
		}
		seen[o.ID.ID] = true
		drafts = append(drafts, d)
	}
	return drafts
}

// Job returns a waiting or running job as a snapshot at now would have it, except that Tier and Planned are not set. The job
// need not be among the fleet's. An error says why it would be left alone.
func (m *Maker) Job(now time.Time, o model.Observed) (model.Job, error) {
	for _, c := range m.Fleet.Clusters {
		if c.Cluster == o.ID.Cluster || c.Prefix == "" {
			d := m.Draft(c, &o, now)
			return d.Job, d.LeftAlone
		}
	}
	return model.Job{}, fmt.Errorf("cluster %q was not read", o.ID.Cluster)
}

// Jobs returns a copy of the drafts' jobs, in their order.
func Jobs(drafts []*Draft) []model.Job {
	jobs := make([]model.Job, len(drafts))
	for i, d := range drafts {
		jobs[i] = d.Job
	}
	return jobs
}
