package settings

import (
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
)

// Sharing says how teams share the own GPUs. docs/sharing.md has the rules.
type Sharing struct {
	// Budgets is the tree of teams, by the names of their accounts or ClusterQueues.
	// FromCluster takes Slurm's shares or Kueue's weights instead.
	Budgets     []model.Share `json:"budgets,omitzero" yaml:"budgets,omitempty"`
	FromCluster bool          `json:"from_cluster,omitzero" yaml:"from_cluster,omitempty"`
	// Window is how long use counts.
	Window model.Duration `json:"window" yaml:"window"`
	// CarryOver is the most that the budget of a team grows by, as a multiple of itself, while it has had less than its share over four windows.
	CarryOver float64 `json:"carry_over" yaml:"carry_over"`
	// LongestMinRuntime caps the minimum runtime that a job declares. It is also the turn for which budget is set aside.
	LongestMinRuntime model.Duration `json:"longest_min_runtime" yaml:"longest_min_runtime"`

	// BookGangs, Pack and FastLane turn a rule on or off. Nil has it on where there are budgets.
	BookGangs *bool `json:"book_gangs,omitzero" yaml:"book_gangs,omitempty"`
	Pack      *bool `json:"pack,omitzero" yaml:"pack,omitempty"`
	FastLane  *bool `json:"fast_lane,omitzero" yaml:"fast_lane,omitempty"`
	// WholeNodeValue is what it is worth, for each GPU and hour, that a node is wholly free.
	WholeNodeValue float64 `json:"whole_node_value" yaml:"whole_node_value"`
	// ShortLimit is the longest time limit in the fast lane, and HeadroomShare the most of a pool that is kept for it.
	ShortLimit    model.Duration `json:"short_limit" yaml:"short_limit"`
	HeadroomShare float64        `json:"headroom_share" yaml:"headroom_share"`
}

func defaultSharing() Sharing {
	return Sharing{
		Window: model.Duration(7 * 24 * time.Hour), CarryOver: 1, LongestMinRuntime: model.Duration(8 * time.Hour),
		WholeNodeValue: 0.25, ShortLimit: model.Duration(15 * time.Minute), HeadroomShare: 0.02,
	}
}

// Turn returns how far ahead a team's budget is reserved for each job: 8 hours by default.
func Turn(s *Sharing) time.Duration {
	return time.Duration(min(max(s.LongestMinRuntime, s.Window/168), s.Window/4))
}

// IsShort reports whether a job's time limit admits it to the fast lane.
func IsShort(s *Sharing, o *model.Observed) bool {
	limit, ok := observed.Limit(o)
	return ok && limit > 0 && limit <= time.Duration(s.ShortLimit)
}

func (v *configCheck) sharing() {
	s := &v.Sharing
	v.add("sharing.budgets", budget.Check(s.Budgets))
	for _, team := range s.Budgets {
		v.need(team.Weight != 0, "sharing.budgets", "gives team %q no weight; give it one, or leave the team out so that it only runs free", team.Name)
	}
	v.need(!s.FromCluster || s.Budgets == nil, "sharing.from_cluster", "is set, and so is budgets; remove one of the two")
	v.need(s.Window >= model.Duration(time.Minute) && s.Window <= model.Duration(times.Year), "sharing.window", "is %s; it must be from 1m to a year, such as 168h", s.Window)
	v.need(s.CarryOver >= 0 && s.CarryOver <= 3, "sharing.carry_over", "is %g; it must be from 0 to 3", s.CarryOver)
	v.need(s.LongestMinRuntime >= 0, "sharing.longest_min_runtime", "is %s; it must not be negative", s.LongestMinRuntime)
	v.amount("sharing.whole_node_value", s.WholeNodeValue)
	v.need(s.ShortLimit > 0, "sharing.short_limit", "is %s; it must be positive, such as 15m", s.ShortLimit)
	v.need(s.HeadroomShare >= 0 && s.HeadroomShare <= 0.5, "sharing.headroom_share", "is %g; it must be from 0 to 0.5", s.HeadroomShare)
}
