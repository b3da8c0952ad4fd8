package planner

import (
	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/advice"
	"dayahead/planner/internal/copier"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/execute"
	"dayahead/planner/internal/explain"
	"dayahead/planner/internal/journal"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/store"
	"dayahead/planner/internal/teams"
)

// The types of this file belong to the stages under internal, where their fields are explained.

// Cluster is one configured cluster with its adapters. Name replaces the cluster's name in the states that Reader returns.
type Cluster = adapter.Cluster

// Reader reports the state of one cluster, including the jobs that ended since endedSince. A zero time asks for
// no ended jobs. Read fails unless it could read everything else. The planner keeps the state, so the reader
// must not change the state afterwards.
type Reader = adapter.Reader

// Writer carries out actions on one cluster.
type Writer = adapter.Writer

// Guard is what a real cluster needs beside a Writer: a dead-man switch, and a way to learn which values Dayahead set,
// since the scheduler does not record that.
type Guard = adapter.Guard

// Meter measures what jobs do with their GPUs.
type Meter = adapter.Meter

// Config is what a site decides about planning. Start from DefaultConfig.
// With several clusters, a pool, queue or node is named "cluster/name".
type Config = settings.Config

// Limits are the site's limits on renting and pausing, which no plan may exceed.
type Limits = settings.Limits

// Sharing says how teams share the site's own (not rented) GPUs. docs/sharing.md has the rules.
type Sharing = settings.Sharing

// RecurringBlock keeps planned runs off nodes at set times, as for reserved inference.
type RecurringBlock = settings.RecurringBlock

// Rule gives defaults and permissions to the jobs that it matches. All rules that match apply, in
// order, so a later one overrides an earlier one. Without rules a job's tags may ask for anything.
type Rule = settings.Rule

// Mode says how far Dayahead may go with a cluster, or with one kind of action on it.
type Mode = settings.Mode

// CopyConfig says how datasets are copied between sites.
type CopyConfig = copier.Config

// The modes.
const (
	// Shadow plans and compares, and writes nothing.
	Shadow = settings.Shadow
	// Advisor writes only what a person has approved.
	Advisor    = settings.Advisor
	Autonomous = settings.Autonomous
)

// DefaultConfig plans 24 hours ahead every 30 minutes, and keeps about two months of cycles, twice what a monthly report needs.
func DefaultConfig() Config { return settings.DefaultConfig() }

// Kinds lists the kinds of action, from the least intrusive to the most.
func Kinds() []model.ActionKind { return settings.Kinds() }

// Cycle is all that one cycle read and made. It is shared, so do not change it.
type Cycle = cycle.Cycle

// Summary is a cycle without its states, snapshot and plan.
type Summary = cycle.Summary

// Range is a forecast time. Four times in five, the real one lies from Earliest to Latest. Planned is the expected time.
type Range = cycle.Range

// Outlook is when a job is expected to start and end. A job that keeps running has no Start.
type Outlook = cycle.Outlook

// JobUsage shows what a job asked for, what its latest run was given, and how much of that the run used.
// It does not tell how the job ended: a scheduler's exit state says little of whether the work succeeded.
type JobUsage = cycle.JobUsage

// Requested is what a job asked for. Limit is zero if it has none.
type Requested = cycle.Requested

// Allocated is what a run holds or held.
type Allocated = cycle.Allocated

// Finding is something that a job's owner may want to look at. Dayahead takes no action on it.
type Finding = cycle.Finding

// FindingKind is a way in which a job asks for or holds more than it uses.
type FindingKind = cycle.FindingKind

// The kinds of finding.
const (
	OverRequested = cycle.OverRequested
	IdleGPUs      = cycle.IdleGPUs
	PartlyRunning = cycle.PartlyRunning
)

// ErrNoCycle says that no cycle has run yet, or that the one asked for is not kept.
var ErrNoCycle = store.ErrNoCycle

// Shares is the report on how the site's own GPUs were shared over the budgets' window. Hours are GPU-hours, and are
// measured, not forecast.
type Shares = teams.Shares

// TeamShare is one row of [Shares]: a team, or a department with the sums of its teams.
type TeamShare = teams.TeamShare

// SizedWait is how long the jobs of one size waited for their first start. The times are accurate to about 10%.
type SizedWait = teams.SizedWait

// Write is an entry of the journal. Change is empty if the action was refused before its changes were known.
type Write = journal.Write

// Page selects rows of a list that has the newest first. The zero value selects the first 100 rows.
type Page = journal.Page

// WriteOutcome is what came of a write.
type WriteOutcome = journal.Outcome

// The outcomes.
const (
	// WritePending is under way, or was cut off and is not yet reconciled.
	WritePending = journal.Pending
	WriteDone    = journal.Done
	WriteRefused = journal.Refused
	// WriteSkipped was not made: the write before it failed, or Dayahead stopped.
	WriteSkipped = journal.Skipped
	// WriteUnsure is for a signal to pause that may or may not have been sent. It counts as sent.
	WriteUnsure = journal.Unsure
	// WriteHarm marks an entry that records harm that followed a write. Its Field is "preemption" or "idle_reservation",
	// and its Reason says what happened.
	WriteHarm = journal.Harm
)

// Undone is what came of taking back one lever of one job.
type Undone = execute.Undone

// Advice is actions that belong together, for a person to approve or reject.
type Advice = advice.Advice

// Loser is a job that a piece of advice sets back.
type Loser = advice.Loser

// Cover lets Dayahead keep some levers of a job up to date until its next start.
type Cover = advice.Cover

// AdviceState is how far a piece of advice has come.
type AdviceState = advice.State

// The states of advice.
const (
	// AdviceOpen awaits a decision.
	AdviceOpen = advice.Open
	// AdviceApproved awaits the next Step, which makes it applied, stale or failed.
	AdviceApproved = advice.Approved
	AdviceApplied  = advice.Applied
	// AdviceStale has expired, or no longer fits the cluster. Nothing was written.
	AdviceStale = advice.Stale
	// AdviceFailed was approved, but the scheduler refused a part of it.
	AdviceFailed   = advice.Failed
	AdviceRejected = advice.Rejected
)

// Why advice cannot be decided.
var (
	ErrNoAdvice = advice.ErrNoAdvice
	// ErrNotOpen is wrapped in an error that says what became of the advice.
	ErrNotOpen = advice.ErrNotOpen
)

// Explanation says when a job will run, and why not sooner.
type Explanation = explain.Explanation

// Help is a change that the job's owner could make, and how the job would then fare.
type Help = explain.Help

// Alternative is a run that the plan did not choose.
type Alternative = explain.Alternative

// Question is changes to try on the latest plan, all at once. Names are as in the snapshot.
type Question = explain.Question

// NewJob is a job as its owner would submit it. The site's rules apply, and it runs to its limit.
type NewJob = explain.NewJob

// Answer is what a question's changes would do.
type Answer = explain.Answer

// Outcome is how a plan treats a job. Start is zero for a job that keeps running or is deferred. End is zero for one that is deferred.
type Outcome = explain.Outcome

// Effect is what a change does to one job.
type Effect = explain.Effect

// ErrNoJob says that the latest plan does not know a job.
var ErrNoJob = explain.ErrNoJob

// ErrBadQuestion marks a question that is empty or names what the plan does not have.
var ErrBadQuestion = explain.ErrBadQuestion
