package planner

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
)

// Shares says how the own GPUs were shared over the budgets' window. Hours are GPU-hours, and all are measured.
type Shares struct {
	At     time.Time      `json:"at"`
	Window model.Duration `json:"window"`
	// Budgets says that there are some. Without them no team has a share, and none is owed anything.
	Budgets bool `json:"budgets"`
	// Teams has each department before its teams.
	Teams []TeamShare `json:"teams"`
	// OwedDelivered is the share of all owed hours that was delivered. It is 1 if nothing was owed.
	OwedDelivered float64     `json:"owed_delivered"`
	Waits         []SizedWait `json:"waits"`

	// WatchedHours are those of the GPUs that were up, in the part of the window that Dayahead watched.
	// Occupancy and Fragmentation are the shares of them that were held, and free on partly used nodes.
	WatchedHours  float64 `json:"watched_hours"`
	Occupancy     float64 `json:"occupancy"`
	Fragmentation float64 `json:"fragmentation"`
	// ReservedIdleHours and HeadroomIdleHours were free under Dayahead's reservations for jobs, and for the fast lane.
	ReservedIdleHours float64 `json:"reserved_idle_hours"`
	HeadroomIdleHours float64 `json:"headroom_idle_hours"`
}

// TeamShare is one team's part, or a department's with its teams.
type TeamShare struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitzero"`
	// Share is its part of the fleet, from 0 to 1, and Budget the hours that this comes to, with any that are carried over.
	Share  float64 `json:"share"`
	Budget float64 `json:"budget_hours"`
	// Delivered is Charged and Free together.
	Delivered float64 `json:"delivered_hours"`
	Charged   float64 `json:"charged_hours"`
	Free      float64 `json:"free_hours"`
	// Demand is Delivered, and what its waiting jobs would have had since they began to wait.
	Demand float64 `json:"demand_hours"`
	// Owed is the lesser of a team's Demand and its Share of all hours delivered. A department's is the sum of its teams'.
	Owed        float64 `json:"owed_hours"`
	RunningGPUs int     `json:"running_gpus"`
	WaitingGPUs int     `json:"waiting_gpus"`
}

// SizedWait is how long the jobs of one size waited for their first start, to within a tenth.
type SizedWait struct {
	// Size is a range of GPUs, such as "2-8".
	Size       string  `json:"size"`
	Jobs       int     `json:"jobs"`
	P50Seconds float64 `json:"p50_seconds"`
	P90Seconds float64 `json:"p90_seconds"`
}

// Teams returns the shares as of the last cycle with a plan. It fails with ErrNoCycle before there is one.
func (p *Planner) Teams(ctx context.Context) (*Shares, error) {
	if s := p.shares.Load(); s != nil {
		return s, nil
	}
	stored, err := p.store.Books(ctx)
	if err != nil {
		return nil, err
	}
	var s shelf
	if stored != nil {
		if err := json.Unmarshal(stored, &s); err != nil {
			return nil, fmt.Errorf("the stored use of the teams is damaged: %w", err)
		}
	}
	if s.Shares == nil {
		return nil, ErrNoCycle
	}
	return s.Shares, nil
}

func (m *Maker) shares(snapshot *model.Snapshot) *Shares {
	hours, window := m.books.Hours(), m.config.Sharing.Window
	s := &Shares{
		At: whole(m.now), Window: window, Budgets: snapshot.Teams != nil, OwedDelivered: 1, Teams: []TeamShare{}, Waits: []SizedWait{},
		WatchedHours: hours.Up, ReservedIdleHours: hours.Reserved, HeadroomIdleHours: hours.Headroom,
	}
	if hours.Up > 0 {
		s.Occupancy, s.Fragmentation = hours.Held/hours.Up, hours.Fragmented/hours.Up
	}
	for _, w := range m.books.WaitsBySize() {
		s.Waits = append(s.Waits, SizedWait{w.Size, w.Jobs, w.P50.Seconds(), w.P90.Seconds()})
	}
	tree := m.tree()
	budgets := m.books.Budgets(tree, m.terms())
	rows, delivered := map[*budget.Team]*TeamShare{}, 0.0
	for team, use := range m.books.Uses(tree) {
		rows[team] = &TeamShare{
			Name: team.Name, Share: team.Share, Budget: budgets[team],
			Delivered: use.Charged + use.Free, Charged: use.Charged, Free: use.Free, Demand: use.Charged + use.Free,
		}
	}
	for i := range snapshot.Jobs {
		job := &snapshot.Jobs[i]
		for team := tree.Of(job.Team); team != nil; team = team.Parent {
			if row := rows[team]; job.Running != nil {
				row.RunningGPUs += job.GPUs()
			} else {
				row.WaitingGPUs += job.GPUs()
				row.Demand += float64(job.GPUs()) * max(0, min(job.Work.Hours(), m.now.Sub(job.Submitted).Hours(), window.Hours()))
			}
		}
	}
	leaves := slices.DeleteFunc(slices.Clone(tree.All), func(team *budget.Team) bool { return team.Teams != nil })
	for _, team := range leaves {
		delivered += rows[team].Delivered
	}
	owedInAll, met := 0.0, 0.0
	for _, team := range leaves {
		owed := min(rows[team].Demand, team.Share*delivered)
		owedInAll, met = owedInAll+owed, met+min(owed, rows[team].Delivered)
		for ; team != nil; team = team.Parent {
			rows[team].Owed += owed
		}
	}
	if owedInAll > 0 {
		s.OwedDelivered = met / owedInAll
	}
	for _, team := range tree.All {
		if team.Parent != nil {
			rows[team].Parent = team.Parent.Name
		}
		s.Teams = append(s.Teams, *rows[team])
	}
	return s
}

// teamOf returns the leaf of the tree that a job is charged to.
func teamOf(s *model.Snapshot, job *model.Job) model.Team {
	if team, own := s.Teams[budget.Itself(job.Team)]; own {
		return team
	}
	return s.Teams[budget.Label(job.Team)]
}

// shareOfJob says where a job stands with its team's budget, or nothing where there are no budgets.
func shareOfJob(s *model.Snapshot, job *model.Job) string {
	if job.Charge == "" {
		return ""
	}
	name, team := budget.Label(job.Team), teamOf(s, job)
	use := fmt.Sprintf("team %s has been charged %.0f of its %.0f GPU-hours", name, team.Charged, team.Budget)
	switch {
	case team.Budget == 0 && job.Charge == model.Free && job.Checkpoint:
		return "team " + name + " has no budget, so it runs free on idle GPUs, with no protection and no deadline"
	case job.Charge == model.Free && !job.Checkpoint && job.NotBefore.After(s.Now):
		return use + "; this job is beyond the budget and cannot be paused, so it waits until there is budget for it or GPUs are idle"
	case job.Charge == model.Free && team.Charged >= team.Budget:
		return use + "; so this job runs free on idle GPUs, with no protection and no deadline"
	case job.Charge == model.Free:
		return use + ", and the rest is set aside for its jobs ahead of this one; so it runs free on idle GPUs, with no protection and no deadline"
	case job.Running != nil && !job.Checkpoint:
		return use + "; this job is charged, since it cannot be paused"
	case job.Running != nil && job.MinRuntime > 0 && job.Running.Since.Add(time.Duration(job.MinRuntime)).After(s.Now):
		return use + "; this job is within the budget, and is not paused before " + job.Running.Since.Add(time.Duration(job.MinRuntime)).UTC().Format("Jan 2 15:04 MST")
	case job.Running != nil:
		return use + "; this job is within the budget and past its minimum runtime, so it may make way for a team that has had less"
	}
	return use + "; this job is within the budget, and teams that have had less go first"
}
