package planner

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/forecast"
)

// Maker turns states into a snapshot, or one job at a time. It needs no store, changes no state,
// and is not safe for concurrent use.
type Maker struct {
	config Config
	now    time.Time
	// cycle is the time from one cycle to the next.
	cycle     time.Duration
	forecast  *forecast.Model
	estimates map[inquiry]forecast.Estimate
	books     *budget.Books
	// given is the tree of budgets, if there is one, and booked the jobs with a booking in the last snapshot.
	given  []model.Share
	booked map[string]*model.Job
	pauses pauses
	offer  offer
	// spent is by kind of expense.
	spent map[string]float64
	// whereabouts is empty unless a planner has located the data.
	whereabouts whereabouts

	// fleet is the snapshot without jobs and blocks, and problem answers questions about it.
	fleet   model.Snapshot
	problem *model.Problem

	clusters []*cluster
	pools    []*pool
	// poolOf goes by a node's name in the snapshot.
	poolOf  map[string]*pool
	reaches map[reachKey]*reach

	// homes are, for each job of the last snapshot, the pools that it gets unsteered.
	homes [][]string
	// off has, by a job's id in the last snapshot, the levers that preemption rules out for it.
	off map[string][]model.ActionKind

	leftOut  []model.LeftAlone
	warnings []string
}

// NewMaker indexes the clusters' states as they were at now. Its jobs run to their limits;
// [Forecast.NewMaker] gives one that goes by history.
func NewMaker(config Config, now time.Time, states ...model.State) (*Maker, error) {
	return makerOf(config, now, states, new(budget.Books))
}

// makerOf is for callers without a planner, whose configuration and states nobody has checked.
func makerOf(config Config, now time.Time, states []model.State, books *budget.Books) (*Maker, error) {
	names := make([]string, len(states))
	for i := range states {
		names[i] = states[i].Cluster
	}
	if err := errors.Join(config.Validate(), checkClusterNames(names)); err != nil {
		return nil, err
	}
	m, err := newMaker(config, now, names, states, nil)
	if err == nil {
		m.keepBooks(books, everyRead(states))
	}
	return m, err
}

// everyRead says of each state that it has the ended jobs.
func everyRead(states []model.State) map[string][]model.Observed {
	past := map[string][]model.Observed{}
	for i := range states {
		past[states[i].Cluster] = nil
	}
	return past
}

// newMaker takes the names of all clusters, read or not, so that no job changes its name while one is down.
func newMaker(config Config, now time.Time, names []string, states []model.State, unread []model.LeftAlone) (*Maker, error) {
	schedule, err := parseSchedule(config.Schedule)
	if err != nil {
		return nil, err
	}
	next := schedule.Next(now)
	m := &Maker{
		config: config, now: now, leftOut: unread, poolOf: map[string]*pool{}, reaches: map[reachKey]*reach{},
		forecast: new(forecast.Model), estimates: map[inquiry]forecast.Estimate{},
		cycle: max(time.Duration(config.Policy.Slot), min(schedule.Next(next).Sub(next), time.Duration(config.Policy.Horizon))),
	}
	m.fleet = model.Snapshot{
		Version: model.Version, Now: m.slotStart(now), Policy: config.Policy, GPUTypes: map[string]model.GPUType{},
	}
	for i := range states {
		if err := m.addCluster(&states[i], prefix(states[i].Cluster, len(names))); err != nil {
			m.leftOut = append(m.leftOut, model.LeftAlone{Kind: "cluster", ID: states[i].Cluster, Reason: err.Error()})
		}
	}
	m.warnOfUnusedKeys()
	var warnings []string
	m.given, warnings = m.givenShares()
	// Under budgets the threshold for a pause is mostly the lead that a running job has over a waiting one.
	if m.warnings = append(m.warnings, warnings...); len(m.given) == 0 {
		m.fleet.Policy.Pause.CostPerGPU += config.PauseThresholdPerGPU
		m.fleet.Policy.Pause.Cost += config.PauseThreshold
	} else {
		m.fleet.Policy.Pause.Cost += leastTurnGain * config.Policy.Classes[config.DefaultClass].Value
	}
	if m.problem, err = model.NewProblem(m.fleet); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Maker) slotStart(t time.Time) time.Time {
	return t.UTC().Truncate(time.Duration(m.config.Policy.Slot))
}

// Job returns a waiting or running job as a snapshot at now would have it, but for Tier and Planned.
// The job need not be in the maker's states. An error says why it would be left alone.
func (m *Maker) Job(now time.Time, o model.Observed) (model.Job, error) {
	for _, c := range m.clusters {
		if c.Cluster == o.ID.Cluster || c.prefix == "" {
			d := m.draft(c, &o, now)
			return d.job, d.leftAlone
		}
	}
	return model.Job{}, fmt.Errorf("cluster %q was not read", o.ID.Cluster)
}

// Snapshot returns a valid snapshot, and warnings about tags, GPU types and the configuration.
func (m *Maker) Snapshot() (model.Snapshot, []string) {
	s := m.fleet
	s.NodeSets = map[string][]string{}
	s.LeftAlone = slices.Clone(m.leftOut)
	var drafts []*draft
	for _, c := range m.clusters {
		drafts = append(drafts, m.drafts(c)...)
		for _, thing := range c.LeftAlone {
			thing.ID = c.prefix + thing.ID
			s.LeftAlone = append(s.LeftAlone, thing)
		}
	}
	planned := slices.DeleteFunc(slices.Clone(drafts), (*draft).isLeftAlone)
	for _, d := range planned {
		d.addNeeds(&s)
	}
	leaveInvalid(s, planned)
	setChains(drafts)
	s.Caps, s.Budget = m.setCaps(drafts), m.left()
	planned = slices.DeleteFunc(planned, (*draft).isLeftAlone)
	markCleared(drafts)
	s.Teams = m.setTurns(planned, s.Caps)
	m.homes = make([][]string, len(planned))
	for i, d := range planned {
		m.homes[i] = d.home
		if d.job.MinRuntime > 0 {
			// The plan must see when each job's protection ends.
			reach := min(d.job.MinRuntime+s.Policy.Slot, s.Policy.Horizon-s.Policy.Slot)
			s.Policy.Pause.Window = max(s.Policy.Pause.Window, reach)
		}
	}

	held := heldNodes{}
	for _, d := range drafts {
		if d.stopping != nil {
			held.add(d.stopping)
		}
		if d.isLeftAlone() {
			s.LeftAlone = append(s.LeftAlone, model.LeftAlone{Kind: "job", ID: d.job.ID, Reason: d.leftAlone.Error()})
			held.add(d)
		}
	}
	recurring, warnings := m.recurringBlocks()
	s.Blocks = slices.Concat(m.observedBlocks(), recurring, held.blocks(m))
	warnings = append(warnings, m.foreseePreemptions(s, planned)...)
	protectFromLowerRanks(planned, s.Blocks)
	m.setTiers(planned)
	s.Jobs = jobsOf(planned)
	m.off = map[string][]model.ActionKind{}
	for _, d := range planned {
		if d.off != nil {
			m.off[d.job.ID] = d.off
		}
	}
	warnings = append(warnings, m.book(&s, planned)...)
	return s, slices.Concat(m.warnings, warnings, jobWarnings(drafts))
}

func (m *Maker) drafts(c *cluster) []*draft {
	drafts := make([]*draft, 0, len(c.Jobs))
	seen := make(map[string]bool, len(c.Jobs))
	for i := range c.Jobs {
		o := &c.Jobs[i]
		if o.Phase == model.PhaseEnded {
			continue
		}
		d := m.draft(c, o, m.now)
		if next := m.resumed(c, o); next != nil {
			stopping := d
			d = m.draft(c, next, m.now)
			d.stopping = stopping
		}
		if seen[o.ID.ID] {
			d.leftAlone = errors.New("the cluster reports two jobs with this id")
		}
		seen[o.ID.ID] = true
		drafts = append(drafts, d)
	}
	return drafts
}

func jobsOf(drafts []*draft) []model.Job {
	jobs := make([]model.Job, len(drafts))
	for i, d := range drafts {
		jobs[i] = d.job
	}
	return jobs
}

// leaveInvalid finds, by halving, the jobs that would make a snapshot invalid, and leaves them alone.
func leaveInvalid(s model.Snapshot, drafts []*draft) {
	s.Jobs = jobsOf(drafts)
	switch err := s.Validate(); {
	case err == nil || len(drafts) == 0:
	case len(drafts) == 1:
		drafts[0].leftAlone = fmt.Errorf("it cannot be modelled: %w", err)
	default:
		leaveInvalid(s, drafts[:len(drafts)/2])
		leaveInvalid(s, drafts[len(drafts)/2:])
	}
}

// jobWarnings says each thing once, since all tasks of an array share their faults.
func jobWarnings(drafts []*draft) []string {
	var texts []string
	jobs := map[string][]string{}
	for _, d := range drafts {
		for _, text := range d.warnings {
			if jobs[text] == nil {
				texts = append(texts, text)
			}
			jobs[text] = append(jobs[text], d.job.ID)
		}
	}
	for i, text := range texts {
		who := "job " + jobs[text][0]
		if more := len(jobs[text]) - 1; more > 0 {
			who += fmt.Sprintf(" and %d more", more)
		}
		texts[i] = who + ": " + text
	}
	return texts
}
