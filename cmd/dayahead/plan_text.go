package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"dayahead/model"
)

const (
	// shownRows keeps a table to about a screen. JSON is never cut short.
	shownRows = 25
)

func printPlan(w *strings.Builder, s *model.Snapshot, plan *model.Plan, v model.Verdict) {
	fmt.Fprintf(w, "Plan for %s from %s\n%s\n\n", s.Policy.Horizon, date(s.Now), describeSnapshot(s))
	fmt.Fprintf(w, "Cost %s; no plan costs less than %s (gap %.1f%%)\n", money(plan.Cost), money(plan.Bound), 100*plan.Gap())
	printVerdict(w, v)
	printSchedule(w, s, plan)
	printLeftAlone(w, s.LeftAlone)
}

// describeSnapshot gives the size of the queue and the fleet in one line.
func describeSnapshot(s *model.Snapshot) string {
	running, gpus, pools := 0, 0, 0
	for i := range s.Jobs {
		if s.Jobs[i].Running != nil {
			running++
		}
	}
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			if pool.Rent == nil {
				pools++
				gpus += pool.Size() * pool.GPUsPerNode
			}
		}
	}
	return fmt.Sprintf("%s (%s running, %s waiting); %s in %s", count(len(s.Jobs), "job"), humanize.Comma(int64(running)),
		humanize.Comma(int64(len(s.Jobs)-running)), count(gpus, "own GPU"), count(pools, "pool"))
}

// printVerdict lists the terms that cost something, and counts the jobs that a reader will ask about.
func printVerdict(w *strings.Builder, v model.Verdict) {
	for name, amount := range v.Terms.All() {
		if amount != 0 {
			fmt.Fprintf(w, "  %-12s %*s\n", strings.ReplaceAll(name, "_", " "), len(money(v.Cost)), money(amount))
		}
	}
	fmt.Fprintf(w, "Jobs: %d late, %d paused, %d rented, %d deferred past the horizon\n", v.Late, v.Paused, v.Rented, v.Deferred)
}

// printSchedule lists the pauses, preemptions and starts in order, and then the deferred jobs.
func printSchedule(w *strings.Builder, s *model.Snapshot, plan *model.Plan) {
	entries := plan.Entries()
	never := s.Now.Add(time.Duration(s.Policy.Horizon))
	next := func(j *model.Job) time.Time {
		return cmp.Or(entries[j.ID].Pause, entries[j.ID].Preempted, entries[j.ID].Start, never)
	}
	var jobs []*model.Job
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Running == nil || job.Preempted != nil || !entries[job.ID].Pause.IsZero() {
			jobs = append(jobs, job)
		}
	}
	slices.SortStableFunc(jobs, func(a, b *model.Job) int { return next(a).Compare(next(b)) })
	var rows [][]string
	for _, job := range jobs {
		e := entries[job.ID]
		start, note := "deferred", e.Reason
		if !e.Start.IsZero() {
			start = clock(e.Start, s.Now)
		}
		if !e.Pause.IsZero() {
			note = "pauses " + clock(e.Pause, s.Now) + " in " + job.Running.Pool
		}
		if job.Preempted != nil {
			start, note = "running", "at "+clock(e.Preempted, s.Now)+" "+e.Reason
		}
		rows = append(rows, []string{job.ID, strconv.Itoa(job.GPUs()), start, clock(e.End, s.Now), e.Pool, note})
	}
	printFirstRows(w, []string{"JOB", "GPUS", "START", "END", "POOL", "NOTE"}, rows)
}

func printLeftAlone(w *strings.Builder, left []model.LeftAlone) {
	var rows [][]string
	for _, l := range left {
		rows = append(rows, []string{l.Kind + " " + l.ID, l.Reason})
	}
	printFirstRows(w, []string{"LEFT ALONE", "WHY"}, rows)
}

// printFirstRows prints a blank line and the top of a table, or nothing if it has no rows.
func printFirstRows(w *strings.Builder, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	w.WriteString("\n")
	printTable(w, append([][]string{header}, rows[:min(len(rows), shownRows)]...))
	if len(rows) > shownRows {
		fmt.Fprintf(w, "and %s more; --json lists all\n", humanize.Comma(int64(len(rows)-shownRows)))
	}
}

func date(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

// clock writes a local time, with its date unless that is today.
func clock(t, now time.Time) string {
	if t.IsZero() {
		return ""
	}
	t, now = t.Local(), now.Local()
	if t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format("15:04")
	}
	return t.Format("Jan 2 15:04")
}
