// Package model holds Dayahead's data formats: the [State] that an adapter reads, the [Snapshot] that the solver is
// given, and the [Plan] that the solver returns. Start with snapshot.go, job.go and plan.go.
//
// It also holds the hard rules and the cost in their plain, slow form. [Problem.Check] judges every plan before anyone
// sees it, and shares no state with the search. Start there with check.go and cost.go. docs/formats.md states the same
// rules in prose.
package model
