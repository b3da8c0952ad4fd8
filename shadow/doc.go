// Package shadow judges plans without applying them, in two ways.
//
// Live, it reads the planner's stored cycles. [Compare] holds one plan against what the scheduler expects to do,
// [Review] holds planned starts against the real ones, and a [Reporter] sums both up by day.
//
// In a replay, it runs the same jobs on a simulated cluster under several policies: the scheduler alone, two
// baselines, and the planner. Start at [Replay]. Its result is a [Ladder], with one [Rung] of [Figures] for each policy.
package shadow
