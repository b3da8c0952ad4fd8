package teams

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/times"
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

// Report compares what each team has had with what it was owed. The snapshot gives the jobs that run and wait.
func (b *Budgets) Report(snapshot *model.Snapshot) *Shares {
	hours, window := b.Books.Hours(), b.config.Sharing.Window
	s := &Shares{
		At: times.Whole(b.fleet.Now), Window: window, Budgets: snapshot.Teams != nil, OwedDelivered: 1, Teams: []TeamShare{}, Waits: []SizedWait{},
		WatchedHours: hours.Up, ReservedIdleHours: hours.Reserved, HeadroomIdleHours: hours.Headroom,
	}
	if hours.Up > 0 {
		s.Occupancy, s.Fragmentation = hours.Held/hours.Up, hours.Fragmented/hours.Up
	}
	for _, w := range b.Books.WaitsBySize() {
		s.Waits = append(s.Waits, SizedWait{w.Size, w.Jobs, w.P50.Seconds(), w.P90.Seconds()})
	}
	tree := b.Tree()
	budgets := b.Books.Budgets(tree, b.Terms)
	rows, delivered := map[*budget.Team]*TeamShare{}, 0.0
	for team, use := range b.Books.Uses(tree) {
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
				row.Demand += float64(job.GPUs()) * max(0, min(job.Work.Hours(), b.fleet.Now.Sub(job.Submitted).Hours(), window.Hours()))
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
