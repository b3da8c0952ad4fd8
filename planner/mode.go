package planner

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
)

// Mode says how far Dayahead may go with a cluster, or with one kind of action on it.
type Mode string

// The modes.
const (
	// Shadow plans and compares, and writes nothing.
	Shadow Mode = "shadow"
	// Advisor writes only what a person has approved.
	Advisor    Mode = "advisor"
	Autonomous Mode = "autonomous"
)

// Check accepts the three modes.
func (m Mode) Check() error {
	if m != Shadow && m != Advisor && m != Autonomous {
		return fmt.Errorf("unknown mode %q; use %s, %s or %s", string(m), Shadow, Advisor, Autonomous)
	}
	return nil
}

// Kinds lists the kinds of action, the mildest first.
func Kinds() []model.ActionKind {
	return []model.ActionKind{
		model.ActionPriority, model.ActionStartTime, model.ActionReservation, model.ActionPlacement, model.ActionCopy, model.ActionPause,
	}
}

func (c *Cluster) modeOf(kind model.ActionKind) Mode {
	switch {
	case c.Writer == nil:
		return Shadow
	case c.Modes != nil && c.Modes[kind] != Autonomous:
		return cmp.Or(c.Modes[kind], Shadow)
	case c.Unproven != nil && c.Unproven(kind):
		return Advisor
	}
	return Autonomous
}

// clusterNamed returns nil for a cluster that is not configured.
func (p *Planner) clusterNamed(name string) *Cluster {
	for i := range p.clusters {
		if p.clusters[i].Name == name {
			return &p.clusters[i]
		}
	}
	return nil
}

func (p *Planner) steers() bool {
	return slices.ContainsFunc(p.clusters, func(c Cluster) bool { return c.Writer != nil })
}

// unavailable returns the kinds that a steered cluster cannot or may not do.
func (p *Planner) unavailable(state *model.State) []model.ActionKind {
	c := p.clusterNamed(state.Cluster)
	kinds := slices.DeleteFunc(Kinds(), func(kind model.ActionKind) bool {
		return c.modeOf(kind) != Shadow && slices.Contains(state.Can, kind)
	})
	// Headroom is renewed every few minutes, which is nothing to ask a person for.
	kept := c.modeOf(model.ActionReservation) == Autonomous && slices.Contains(state.Can, model.ActionHeadroom)
	if !kept || state.NoHeadroom || p.ledger.didHarm(leverOf(model.HeadroomOf(c.Name), model.ActionHeadroom)) {
		kinds = append(kinds, model.ActionHeadroom)
	}
	return kinds
}

// barred adds to a cluster's unavailable kinds those that a person has taken over or rejected for a
// job, those that have done harm, and those that rest after refusals.
func (p *Planner) barred(unavailable []model.ActionKind, o *model.Observed, now time.Time) []model.ActionKind {
	barred := append(slices.Clip(unavailable), o.Overridden...)
	if len(p.refusals)+len(p.counsel.rejected)+len(p.ledger.harms) == 0 {
		return barred
	}
	for _, kind := range Kinds() {
		if at := leverOf(o.ID, kind); p.refusals.rests(at, now) || p.counsel.rejected[at] || p.ledger.didHarm(at) {
			barred = append(barred, kind)
		}
	}
	return barred
}
