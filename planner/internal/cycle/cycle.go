// Package cycle is the record of one cycle: what it read, its snapshot and its plan. [Log] stores and finds cycles.
// The other files derive views from one: the jobs' starts and ends, and what jobs do with their GPUs.
package cycle

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"dayahead/internal/outlook"
	"dayahead/model"
	"dayahead/planner/internal/naming"
	"dayahead/planner/internal/store"
)

// Summary is a cycle without its states, snapshot and plan.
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

	// Waiting and Running count the snapshot's jobs. LeftAlone counts the entries of the snapshot's list of that name.
	Waiting   int `json:"waiting"`
	Running   int `json:"running"`
	LeftAlone int `json:"left_alone"`
	// Cost is the plan's cost, and Bound a lower bound on the cost of every valid plan.
	Cost  float64 `json:"cost"`
	Bound float64 `json:"bound"`
}

// Cycle is all that one cycle read and made. It is shared, so do not change it.
type Cycle struct {
	Summary
	// States are those of the clusters that could be read, with each requeued job given its first submit time again.
	States []model.State `json:"states,omitzero"`
	// Snapshot and Plan are nil if the cycle failed before it had them.
	Snapshot *model.Snapshot `json:"snapshot,omitzero"`
	Plan     *model.Plan     `json:"plan,omitzero"`
	// Forecasts is nil if the cycle has no plan, or forecasts are off. Those of the current plan may be newer than its States.
	Forecasts *outlook.Report `json:"forecasts,omitzero"`
}

// Name returns what the snapshot and the plan call a cluster's job, pool or node.
func (c *Cycle) Name(cluster, name string) string {
	return naming.Prefix(cluster, len(c.Clusters)) + name
}

// SetSnapshot gives a cycle its snapshot, and counts the snapshot's jobs.
func SetSnapshot(c *Cycle, s *model.Snapshot) {
	c.Snapshot = s
	for i := range c.Snapshot.Jobs {
		if c.Snapshot.Jobs[i].Running != nil {
			c.Running++
		}
	}
	c.Waiting = len(c.Snapshot.Jobs) - c.Running
	c.LeftAlone = len(c.Snapshot.LeftAlone)
}

// decodeCycle turns the result of a query into a cycle. Documents that the row lacks stay nil.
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
	decode(row.Forecasts, &c.Forecasts)
	if err != nil {
		return nil, fmt.Errorf("stored cycle %d is damaged: %w", row.ID, err)
	}
	c.ID = row.ID
	return c, nil
}

// encode returns the cycle as the store keeps it. It leaves out, with a warning, a document that JSON cannot hold,
// such as one with a time past the year 9999.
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
	if c.Forecasts != nil {
		row.Forecasts = encode("forecasts", c.Forecasts)
	}
	row.Summary = encode("summary", c.Summary)
	return row
}
