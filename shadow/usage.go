package shadow

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner"
)

// UsageReport compares the GPU-hours that were requested, allocated and used, for the runs that held GPUs in a period.
// A run counts whole, including any part of it before the period. A finding is a sign that a run wasted GPUs, such
// as GPUs that stood idle.
type UsageReport struct {
	Total UsageSum `json:"total"`
	// Teams is sorted by allocated hours, the most first.
	Teams []UsageSum `json:"teams"`
	// Jobs has a row for each run: those with findings first, and then by allocated hours. More counts the runs that the
	// query's limit left out.
	Jobs []planner.JobUsage `json:"jobs"`
	More int                `json:"more"`
}

// UsageSum adds up some runs. Its floats are GPU-hours, and its integers count runs.
type UsageSum struct {
	Team string `json:"team,omitzero"`
	Runs int    `json:"runs"`
	// Requested is GPUs times time limit. It leaves out the runs without a limit, which Unlimited counts.
	Requested float64 `json:"requested_hours"`
	Unlimited int     `json:"unlimited"`
	Allocated float64 `json:"allocated_hours"`
	// Measured is the part of Allocated whose use is known. Used is the part of Measured in which the GPUs were busy, or
	// nil if nothing was measured.
	Measured float64  `json:"measured_hours"`
	Used     *float64 `json:"used_hours,omitzero"`
	// AtMost says that Used is only an upper bound.
	AtMost bool `json:"at_most,omitzero"`

	// These count the runs with a finding of each kind.
	OverRequested int `json:"over_requested"`
	Idle          int `json:"idle"`
	PartlyRunning int `json:"partly_running"`
}

// UsageQuery picks what a UsageReport has.
type UsageQuery struct {
	// Days is the length of the period, which ends with the present day.
	Days int
	// Sees reports whether to include a team's runs.
	Sees func(team string) bool
	// All also lists the runs without findings. Limit is the most runs to list.
	All   bool
	Limit int
}

// usageByRun holds the latest usage seen for each run, with the latest finding of each kind that the run ever had.
type usageByRun struct {
	all map[runIdentity]planner.JobUsage
	// listed has, by cluster, the runs that the cluster's last read listed.
	listed map[string][]runIdentity
}

func newUsageByRun() usageByRun {
	return usageByRun{map[runIdentity]planner.JobUsage{}, map[string][]runIdentity{}}
}

// runIdentity tells a job's runs apart by their start, in Unix seconds.
type runIdentity struct {
	cluster, id string
	started     int64
}

func (runs usageByRun) addCycle(cycle *planner.Cycle) {
	for _, state := range cycle.States {
		// A run that is no longer listed has ended. So mark all as ended; put overwrites those that are still listed.
		for _, key := range runs.listed[state.Cluster] {
			if u, known := runs.all[key]; known {
				ended := *u.Allocated
				ended.Ended = true
				u.Allocated = &ended
				runs.all[key] = u
			}
		}
		delete(runs.listed, state.Cluster)
		for i := range state.Jobs {
			if o := &state.Jobs[i]; o.Phase != model.PhaseWaiting {
				runs.put(runIdentity{state.Cluster, o.ID.ID, o.Started.Unix()}, cycle.Usage(o))
			}
		}
	}
}

// put replaces a run's usage, but keeps an earlier finding or measurement that u lacks. It ignores runs without GPUs.
func (runs usageByRun) put(key runIdentity, u planner.JobUsage) {
	if u.Allocated == nil || u.Allocated.GPUs == 0 {
		return
	}
	for _, earlier := range runs.all[key].Findings {
		if !slices.ContainsFunc(u.Findings, func(f planner.Finding) bool { return f.Kind == earlier.Kind }) {
			u.Findings = append(u.Findings, earlier)
		}
	}
	u.Used = cmp.Or(u.Used, runs.all[key].Used)
	runs.all[key] = u
	runs.listed[key.cluster] = append(runs.listed[key.cluster], key)
}

// Usage reports on q.Days days, of which the last is the day of now. The result shares memory with the reporter, so do
// not change it.
func (r *Reporter) Usage(ctx context.Context, now time.Time, q UsageQuery) (UsageReport, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.readNewCycles(ctx, now); err != nil {
		return UsageReport{}, err
	}
	report := UsageReport{Teams: []UsageSum{}, Jobs: []planner.JobUsage{}}
	teams := map[string]*UsageSum{}
	since := r.midnight(now, q.Days-1)
	for _, u := range r.runs.all {
		if u.Allocated.Until.Before(since) || !q.Sees(u.Team) {
			continue
		}
		if teams[u.Team] == nil {
			teams[u.Team] = &UsageSum{Team: u.Team}
		}
		teams[u.Team].add(&u)
		report.Total.add(&u)
		if q.All || len(u.Findings) > 0 {
			report.Jobs = append(report.Jobs, u)
		}
	}
	for team := range maps.Values(teams) {
		report.Teams = append(report.Teams, *team)
	}
	slices.SortFunc(report.Teams, func(a, b UsageSum) int {
		return cmp.Or(cmp.Compare(b.Allocated, a.Allocated), cmp.Compare(a.Team, b.Team))
	})
	slices.SortFunc(report.Jobs, func(a, b planner.JobUsage) int {
		return cmp.Or(
			cmp.Compare(min(1, len(b.Findings)), min(1, len(a.Findings))), // Any findings go before none.
			cmp.Compare(b.Allocated.GPUHours, a.Allocated.GPUHours),
			cmp.Compare(a.ID, b.ID),
		)
	})
	report.More = max(0, len(report.Jobs)-q.Limit)
	report.Jobs = report.Jobs[:len(report.Jobs)-report.More]
	return report, nil
}

func (s *UsageSum) add(u *planner.JobUsage) {
	s.Runs++
	s.Allocated += u.Allocated.GPUHours
	s.Requested += float64(u.Requested.GPUs) * u.Requested.Limit.Hours()
	if u.Requested.Limit == 0 {
		s.Unlimited++
	}
	if u.Used != nil {
		s.Used = cmp.Or(s.Used, new(float64))
		s.Measured += u.Used.Measured
		*s.Used += u.Used.Busy
		s.AtMost = s.AtMost || u.Used.AtMost
	}
	for _, f := range u.Findings {
		switch f.Kind {
		case planner.OverRequested:
			s.OverRequested++
		case planner.IdleGPUs:
			s.Idle++
		case planner.PartlyRunning:
			s.PartlyRunning++
		}
	}
}
