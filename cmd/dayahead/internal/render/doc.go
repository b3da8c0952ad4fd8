// Package render turns plans, reports and the sidecar's answers into text for a terminal.
//
// Each subject has a file and one entry point, such as [Plan] in plan.go, which appends to a [strings.Builder].
// Start with text.go, which has the tables and the escaping that all of them use, and format.go for numbers and times.
package render
