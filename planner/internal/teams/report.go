package teams

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/times"
)

// Shares is the report on how the site's own GPUs were shared over the budgets' window. Hours are GPU-hours, and are
// measured, not forecast.
type Shares struct {
	At     time.Time      `json:"at"`
	Window model.Duration `json:"window"`
	// Budgets says whether budgets are in use. Without them no team has a share, and none is owed anything.
	Budgets bool `json:"budgets"`
	// Teams has each department before its teams.
	Teams []TeamShare `json:"teams"`
	// OwedDelivered is the share of all owed hours that was delivered. It is 1 if nothing was owed.
	OwedDelivered float64     `json:"owed_delivered"`
	Waits         []SizedWait `json:"waits"`

	// WatchedHours are the hours of the GPUs that were up, in the part of the window in which Dayahead was running.
	// Occupancy is the share of WatchedHours that jobs held. Fragmentation is the share that was free on partly used nodes.
	WatchedHours  float64 `json:"watched_hours"`
	Occupancy     float64 `json:"occupancy"`
	Fragmentation float64 `json:"fragmentation"`
	// ReservedIdleHours were idle under Dayahead's reservations for jobs. HeadroomIdleHours were idle on nodes kept for
	// short jobs.
	ReservedIdleHours float64 `json:"reserved_idle_hours"`
	HeadroomIdleHours float64 `json:"headroom_idle_hours"`
}

// TeamShare is one row of [Shares]: a team, or a department with the sums of its teams.
type TeamShare struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitzero"`
	// Share is the team's part of the fleet, from 0 to 1. Budget is that part in GPU-hours, plus any hours carried over.
	Share  float64 `json:"share"`
	Budget float64 `json:"budget_hours"`
	// Delivered is Charged and Free together.
	Delivered float64 `json:"delivered_hours"`
	Charged   float64 `json:"charged_hours"`
	Free      float64 `json:"free_hours"`
	// Demand is Delivered, plus the hours that the team's waiting jobs would have had if they had started when submitted.
	Demand float64 `json:"demand_hours"`
	// Owed is the lesser of a team's Demand and its Share of all hours delivered. If 1,000 hours were delivered, a team with
	// a Share of 0.3 is owed 300, or 120 if its Demand is only 120. A department's Owed is the sum of its teams'.
	Owed        float64 `json:"owed_hours"`
	RunningGPUs int     `json:"running_gpus"`
	WaitingGPUs int     `json:"waiting_gpus"`
}

// SizedWait is how long the jobs of one size waited for their first start. The times are accurate to about 10%.
type SizedWait struct {
	// Size is a range of GPUs, such as "2-8".
	Size       string  `json:"size"`
	Jobs       int     `json:"jobs"`
	P50Seconds float64 `json:"p50_seconds"`
	P90Seconds float64 `json:"p90_seconds"`
}

// Report compares what each team has had with what it was owed. The snapshot gives the jobs that run and wait.
func (b *Budgets) Report(snapshot *model.Snapshot) *Shares {
	hours := b.Books.Hours()
	window := b.config.Sharing.Window
	s := &Shares{
		At: times.WholeSecond(b.fleet.Now), Window: window, Budgets: snapshot.Teams != nil,
		Teams: []TeamShare{}, Waits: []SizedWait{},
		WatchedHours: hours.Up, ReservedIdleHours: hours.Reserved, HeadroomIdleHours: hours.Headroom,
	}
	if hours.Up > 0 {
		s.Occupancy = hours.Held / hours.Up
		s.Fragmentation = hours.Fragmented / hours.Up
	}
	for _, w := range b.Books.WaitsBySize() {
		s.Waits = append(s.Waits, SizedWait{w.Size, w.Jobs, w.P50.Seconds(), w.P90.Seconds()})
	}
	tree := b.Tree()
	budgets := b.Books.Budgets(tree, b.Terms)
	rows := map[*budget.Team]*TeamShare{}
	for team, use := range b.Books.Uses(tree) {
		rows[team] = &TeamShare{
			Name: team.Name, Share: team.Share, Budget: budgets[team],
			Delivered: use.Charged + use.Free, Charged: use.Charged, Free: use.Free, Demand: use.Charged + use.Free,
		}
	}
	b.addJobs(rows, tree, snapshot.Jobs)
	s.OwedDelivered = setOwed(rows, tree)
	for _, team := range tree.All {
		if team.Parent != nil {
			rows[team].Parent = team.Parent.Name
		}
		s.Teams = append(s.Teams, *rows[team])
	}
	return s
}

// addJobs adds each running or waiting job to the row of its team, and to the rows of the departments above the team.
func (b *Budgets) addJobs(rows map[*budget.Team]*TeamShare, tree *budget.Tree, jobs []model.Job) {
	window := b.config.Sharing.Window
	for i := range jobs {
		job := &jobs[i]
		for team := tree.Of(job.Team); team != nil; team = team.Parent {
			row := rows[team]
			if job.Running != nil {
				row.RunningGPUs += job.GPUs()
			} else {
				row.WaitingGPUs += job.GPUs()
				couldHaveRun := max(0, min(job.Work.Hours(), b.fleet.Now.Sub(job.Submitted).Hours(), window.Hours()))
				row.Demand += float64(job.GPUs()) * couldHaveRun
			}
		}
	}
}

// setOwed sets Owed in each row. It returns the share of all owed hours that was delivered, or 1 if nothing was owed.
func setOwed(rows map[*budget.Team]*TeamShare, tree *budget.Tree) float64 {
	leaves := slices.DeleteFunc(slices.Clone(tree.All), func(team *budget.Team) bool { return team.Teams != nil })
	delivered := 0.0
	for _, team := range leaves {
		delivered += rows[team].Delivered
	}
	owedInAll, owedAndDelivered := 0.0, 0.0
	for _, team := range leaves {
		owed := min(rows[team].Demand, team.Share*delivered)
		owedInAll += owed
		owedAndDelivered += min(owed, rows[team].Delivered)
		for ; team != nil; team = team.Parent {
			rows[team].Owed += owed
		}
	}
	if owedInAll > 0 {
		return owedAndDelivered / owedInAll
	}
	return 1
}
