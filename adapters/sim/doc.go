// Package sim is a simulated GPU cluster: deterministic, driven by events, and with a scheduler of
// its own that goes by priority and time limits, as Slurm does.
//
// It is an adapter like the others. [Cluster.Read] shows what production would, and a [Writer] takes
// the same actions, with their delays. True run times and future faults are known only to the
// simulated machines. A [Dispatcher] can stand in for the scheduler, to try a rival policy.
//
// Start with [Cluster.Advance], which is the event loop. The model of Slurm in internal/scheduler decides which
// jobs start, and runs.go carries out starts, pauses and ends. [FiveSites], [Budgets], [OnGPUs] and [OnFleet] make scenarios. In
// names, "own" pools and nodes are those that are not rented.
//
// Times inside the package, and at a [Desk], are Unix seconds. docs/simulation.md gives the figures.
package sim
