package planner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

// ErrNoCycle says that no cycle has run yet, or that the one asked for is not kept.
var ErrNoCycle = store.ErrNoCycle

// Summary is a cycle without its documents.
type Summary struct {
	// ID rises from cycle to cycle. It is zero for one that could not be stored.
	ID int64 `json:"id"`
	// At is when the cycle began.
	At time.Time `json:"at"`
	// Clusters are all that were asked, read or not.
	Clusters []string `json:"clusters"`
	// Planned says that the cycle ended in a valid plan.
	Planned bool `json:"planned"`
	// Errors say why a cluster was left out, or why there is no plan.
	Errors []string `json:"errors,omitzero"`
	// Warnings are about tags, GPU types and the like. They stop nothing.
	Warnings []string `json:"warnings,omitzero"`

	// Waiting and Running count the snapshot's jobs, and LeftAlone all that it lists as such.
	Waiting   int     `json:"waiting"`
	Running   int     `json:"running"`
	LeftAlone int     `json:"left_alone"`
	Cost      float64 `json:"cost"`
	Bound     float64 `json:"bound"`
}

// Cycle is all that one cycle read and made. It is shared, so do not change it.
type Cycle struct {
	Summary
	// States are those of the clusters that could be read, with first submissions restored.
	States []model.State `json:"states,omitzero"`
	// Snapshot and Plan are nil if the cycle failed before it had them.
	Snapshot *model.Snapshot `json:"snapshot,omitzero"`
	Plan     *model.Plan     `json:"plan,omitzero"`
}

// Name returns what the snapshot and the plan call a cluster's job, pool or node.
func (c *Cycle) Name(cluster, name string) string { return prefix(cluster, len(c.Clusters)) + name }

// prefix makes a cluster's names unique among several.
func prefix(cluster string, clusters int) string {
	if clusters > 1 {
		return cluster + "/"
	}
	return ""
}

// Latest returns the last cycle, even one that failed. It does not wait for a cycle under way.
func (p *Planner) Latest(ctx context.Context) (*Cycle, error) {
	if c := p.latest.Load(); c != nil {
		return c, nil
	}
	return decodeCycle(p.store.LastCycle(ctx, false))
}

// LatestPlanned returns the last cycle that has a plan.
func (p *Planner) LatestPlanned(ctx context.Context) (*Cycle, error) {
	if c := p.planned.Load(); c != nil {
		return c, nil
	}
	return decodeCycle(p.store.LastCycle(ctx, true))
}

// Cycle returns a stored cycle.
func (p *Planner) Cycle(ctx context.Context, id int64) (*Cycle, error) {
	if c := p.latest.Load(); c != nil && c.ID == id {
		return c, nil
	}
	return decodeCycle(p.store.Cycle(ctx, id))
}

// Cycles lists the last stored cycles, newest first. A limit of zero lists them all.
func (p *Planner) Cycles(ctx context.Context, limit int) ([]Summary, error) {
	if limit <= 0 {
		limit = math.MaxInt32
	}
	rows, err := p.store.Summaries(ctx, limit)
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(rows))
	for i, row := range rows {
		c, err := decodeCycle(row, nil)
		if err != nil {
			return nil, err
		}
		summaries[i] = c.Summary
	}
	return summaries, nil
}

func decodeCycle(row store.Cycle, err error) (*Cycle, error) {
	if err != nil {
		return nil, err
	}
	c := new(Cycle)
	decode := func(document []byte, into any) {
		if len(document) > 0 {
			err = errors.Join(err, json.Unmarshal(document, into))
		}
	}
	decode(row.Summary, &c.Summary)
	decode(row.States, &c.States)
	decode(row.Snapshot, &c.Snapshot)
	decode(row.Plan, &c.Plan)
	if err != nil {
		return nil, fmt.Errorf("stored cycle %d is damaged: %w", row.ID, err)
	}
	c.ID = row.ID
	return c, nil
}

// encode leaves out, with a warning, a document that JSON cannot hold, such as one with a time past the year 9999.
func (c *Cycle) encode() store.Cycle {
	encode := func(name string, document any) []byte {
		text, err := json.Marshal(document)
		if err != nil {
			c.Warnings = append(c.Warnings, fmt.Sprintf("the cycle is stored without its %s: %v", name, err))
		}
		return text
	}
	row := store.Cycle{States: encode("states", c.States)}
	if c.Snapshot != nil {
		row.Snapshot = encode("snapshot", c.Snapshot)
	}
	if c.Plan != nil {
		row.Plan = encode("plan", c.Plan)
	}
	row.Summary = encode("summary", c.Summary)
	return row
}

// Standing returns the last cycle with a plan, or what a later tick has made of it. It fails with ErrNoCycle.
func (p *Planner) Standing(ctx context.Context) (*Cycle, error) {
	c, err := p.LatestPlanned(ctx)
	if err != nil {
		return nil, err
	}
	if c.Snapshot == nil || c.Plan == nil {
		return nil, fmt.Errorf("cycle %d is stored without its plan: %w", c.ID, ErrNoCycle)
	}
	if fitted := p.fitted.Load(); fitted != nil && fitted.ID == c.ID {
		return fitted, nil
	}
	return c, nil
}
