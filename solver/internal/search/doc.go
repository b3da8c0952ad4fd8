// Package search improves a plan at the level of nodes, by large neighbourhood search with simulated annealing.
//
// A move removes a few related jobs and inserts them again where their priced cost is least. A job's priced cost is
// its own cost plus the dual price of the GPUs that it uses, and its preferred choice is the one with the least priced
// cost; package prices supplies both. The move is then accepted or rolled back. So between moves the plan is
// valid, but for the rule on tiers: see tiers.go.
//
// Start with [Search], and then move.go. Each kind of move has a file:
//
//	ruin.go, recreate.go  remove a neighbourhood of jobs, and insert the jobs again
//	eject.go              force a job into a preferred place, and remove the jobs in its way
//	cancel_pause.go       let a paused job run on, and remove the jobs in its way
//	ejection_chain.go     force in a job that the move has displaced, and so on
//	rescue.go             force in the jobs that the move has made late
//	left_shift.go         start runs earlier on their own nodes
//
// Whole plans come from dispatch_plan.go, construct.go and warm_start.go. The constants are in tuning.go. Throughout, j is the index of a
// job, and times are in slots.
package search
