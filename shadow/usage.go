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

// UsageReport holds requested, allocated and used against each other, for the runs that held GPUs in a period.
// A run counts whole, also the part of it before the period.
type UsageReport struct {
	Total UsageSum `json:"total"`
	// Teams are by allocated hours, the most first.
	Teams []UsageSum `json:"teams"`
	// Jobs has a row for each run: those with findings first, and then by allocated hours. More were left out.
	Jobs []planner.JobUsage `json:"jobs"`
	More int                `json:"more"`
}

// UsageSum is in GPU-hours, but for its counts of runs.
type UsageSum struct {
	Team string `json:"team,omitzero"`
	Runs int    `json:"runs"`
	// Requested is GPUs times time limit, and so lacks the Unlimited runs.
	Requested float64 `json:"requested_hours"`
	Unlimited int     `json:"unlimited"`
	Allocated float64 `json:"allocated_hours"`
	// Measured is the part of Allocated whose use is known. Used is a part of that, and nil if nothing is known.
	Measured float64  `json:"measured_hours"`
	Used     *float64 `json:"used_hours,omitzero"`
	// AtMost says that Used is only an upper bound.
	AtMost bool `json:"at_most,omitzero"`

	OverRequested int `json:"over_requested"`
	Idle          int `json:"idle"`
	PartlyRunning int `json:"partly_running"`
}

// UsageQuery picks what a UsageReport has.
type UsageQuery struct {
	Days int
	// Sees picks the teams.
	Sees func(team string) bool
	// All also lists the runs without findings. Limit is the most that are listed.
	All   bool
	Limit int
}

// runUsages has the last that is known of each run, with the last finding of each kind that it ever had.
type runUsages struct {
	all map[runIdentity]planner.JobUsage
	// listed has, by cluster, the runs of its last read.
	listed map[string][]runIdentity
}

func newRunUsages() runUsages {
	return runUsages{map[runIdentity]planner.JobUsage{}, map[string][]runIdentity{}}
}

type runIdentity struct {
	cluster, id string
	started     int64
}

func (runs runUsages) note(cycle *planner.Cycle) {
	for _, state := range cycle.States {
		// A run that is no longer listed ended at some time since it was last seen.
		for _, key := range runs.listed[state.Cluster] {
			if u, known := runs.all[key]; known {
				over := *u.Allocated
				over.Ended, u.Allocated = true, &over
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

func (runs runUsages) put(key runIdentity, u planner.JobUsage) {
	if u.Allocated == nil || u.Allocated.GPUs == 0 {
		return
	}
	for _, earlier := range runs.all[key].Findings {
		if !slices.ContainsFunc(u.Findings, func(f planner.Finding) bool { return f.Kind == earlier.Kind }) {
			u.Findings = append(u.Findings, earlier)
		}
	}
	u.Used = cmp.Or(u.Used, runs.all[key].Used)
	runs.all[key], runs.listed[key.cluster] = u, append(runs.listed[key.cluster], key)
}

// Usage reports so many days up to now's. The result shares memory with the reporter, so do not change it.
func (r *Reporter) Usage(ctx context.Context, now time.Time, q UsageQuery) (UsageReport, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.catchUp(ctx, now); err != nil {
		return UsageReport{}, err
	}
	report, teams, since := UsageReport{Teams: []UsageSum{}, Jobs: []planner.JobUsage{}}, map[string]*UsageSum{}, r.midnight(now, q.Days-1)
	for _, u := range r.runs.all {
		if u.Allocated.Until.Before(since) || !q.Sees(u.Team) {
			continue
		}
		if teams[u.Team] == nil {
			teams[u.Team] = &UsageSum{Team: u.Team}
		}
		teams[u.Team].add(&u)
		if report.Total.add(&u); q.All || len(u.Findings) > 0 {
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
		return cmp.Or(cmp.Compare(min(1, len(b.Findings)), min(1, len(a.Findings))), cmp.Compare(b.Allocated.GPUHours, a.Allocated.GPUHours), cmp.Compare(a.ID, b.ID))
	})
	report.More = max(0, len(report.Jobs)-q.Limit)
	report.Jobs = report.Jobs[:len(report.Jobs)-report.More]
	return report, nil
}

func (s *UsageSum) add(u *planner.JobUsage) {
	s.Runs, s.Allocated = s.Runs+1, s.Allocated+u.Allocated.GPUHours
	if s.Requested += float64(u.Requested.GPUs) * u.Requested.Limit.Hours(); u.Requested.Limit == 0 {
		s.Unlimited++
	}
	if u.Used != nil {
		s.Used = cmp.Or(s.Used, new(float64))
		s.Measured, *s.Used, s.AtMost = s.Measured+u.Used.Measured, *s.Used+u.Used.Busy, s.AtMost || u.Used.AtMost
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
