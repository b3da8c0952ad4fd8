// Package web serves the current plan, as a page and as JSON. All it needs is embedded.
// A request only reads from a [Source], and never reaches a scheduler.
package web

import (
	"time"

	"dayahead/model"
	"dayahead/shadow"
)

// Source feeds the server. Status is called for each request, from many goroutines, and must not wait for a cycle.
type Source interface {
	Status() Status
}

// Status is what there is to show.
type Status struct {
	// Invented labels the fleet and its jobs as made up. Otherwise the plan is one of shadow mode.
	Invented bool
	// Cycle is the last that made a plan, or nil. It must not change once it has been returned.
	Cycle *Cycle
	// Failure is why the latest cycle made no plan, or nil if it made one.
	Failure error
	// Next is when a new plan is due, or zero if none is. It stays in the past while that plan is being made.
	Next time.Time
}

// Cycle is a checked plan and what it was made from.
type Cycle struct {
	Made     time.Time
	Snapshot model.Snapshot
	Plan     model.Plan
	// Comparison is empty without a scheduler.
	Comparison shadow.Comparison
	Warnings   []string
}
