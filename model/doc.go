// Package model holds Dayahead's nouns: the [State] that an adapter reads, the [Snapshot] that the
// solver is given, and the [Plan] that it returns.
//
// It also holds the hard rules and the cost in their plain, slow form. [Problem.Check] judges every
// plan before anyone sees it, and shares no state with the search. docs/formats.md is the same in prose.
package model
