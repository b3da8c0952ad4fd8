package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/model"
)

// Plan appends a plan for a person to read: its cost and bound, the first starts and pauses, and what is left alone.
func Plan(w *strings.Builder, s *model.Snapshot, plan *model.Plan, verdict model.Verdict) {
	fmt.Fprintf(w, "Plan for %s from %s\n%s\n\n", s.Policy.Horizon, dateAndTime(s.Now), DescribeSnapshot(s))
	fmt.Fprintf(w, "Cost %s; no plan costs less than %s (gap %.1f%%)\n", Money(plan.Cost), Money(plan.Bound), 100*plan.Gap())
	Verdict(w, verdict)
	printSchedule(w, s, plan)
	printLeftAlone(w, s.LeftAlone)
}

// Verdict appends the terms of a plan's cost that are not zero, and how many jobs are late, paused, rented or deferred.
func Verdict(w *strings.Builder, verdict model.Verdict) {
	for name, amount := range verdict.Terms.All() {
		if amount != 0 {
			fmt.Fprintf(w, "  %-12s %*s\n", strings.ReplaceAll(name, "_", " "), len(Money(verdict.Cost)), Money(amount))
		}
	}
	fmt.Fprintf(w, "Jobs: %d late, %d paused, %d rented, %d deferred past the horizon\n", verdict.Late, verdict.Paused, verdict.Rented, verdict.Deferred)
}

// printSchedule appends the pauses, preemptions and starts in order of time, and then the deferred jobs. A job that
// simply runs on is left out.
func printSchedule(w *strings.Builder, s *model.Snapshot, plan *model.Plan) {
	entries := plan.Entries()
	horizonEnd := s.Now.Add(time.Duration(s.Policy.Horizon))
	nextEvent := func(j *model.Job) time.Time {
		return cmp.Or(entries[j.ID].Pause, entries[j.ID].Preempted, entries[j.ID].Start, horizonEnd)
	}
	var jobs []*model.Job
	for i := range s.Jobs {
		job := &s.Jobs[i]
		if job.Running == nil || job.Preempted != nil || !entries[job.ID].Pause.IsZero() {
			jobs = append(jobs, job)
		}
	}
	slices.SortStableFunc(jobs, func(a, b *model.Job) int { return nextEvent(a).Compare(nextEvent(b)) })
	var rows [][]string
	for _, job := range jobs {
		e := entries[job.ID]
		start := "deferred"
		note := e.Reason
		if !e.Start.IsZero() {
			start = timeOfDay(e.Start, s.Now)
		}
		if !e.Pause.IsZero() {
			note = "pauses " + timeOfDay(e.Pause, s.Now) + " in " + job.Running.Pool
		}
		if job.Preempted != nil {
			start = "running"
			note = "at " + timeOfDay(e.Preempted, s.Now) + " " + e.Reason
		}
		rows = append(rows, []string{job.ID, strconv.Itoa(job.GPUs()), start, timeOfDay(e.End, s.Now), e.Pool, note})
	}
	printFirstRows(w, []string{"JOB", "GPUS", "START", "END", "POOL", "NOTE"}, rows)
}
