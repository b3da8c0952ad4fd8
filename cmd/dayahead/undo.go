package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/planner"
)

func newUndo() *cobra.Command {
	var resume bool
	cmd := &cobra.Command{
		Use:   "undo",
		Short: "Halt steering, and take back all that Dayahead has set",
		Long: `Halt steering, take back all that Dayahead has set on any cluster, and remove the dead-man switch.
A value that a person has changed since stands. It works whether or not dayahead run does; that goes on
planning, but writes nothing until dayahead undo --resume, even after a restart.`,
		Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return undo(cmd, resume) },
	}
	addConfigFlag(cmd)
	cmd.Flags().BoolVar(&resume, "resume", false, "end the halt, and take nothing back")
	return cmd
}

type undoResult struct {
	Halted bool             `json:"halted"`
	Levers []planner.Undone `json:"levers"`
}

func undo(cmd *cobra.Command, resume bool) (err error) {
	c, clusters, err := loadClusters(cmd)
	if err != nil {
		return err
	}
	// A cluster that is in shadow mode by now may still have something in force.
	for i := range clusters {
		if err := addWriter(&clusters[i], &c.Clusters[i]); err != nil {
			return err
		}
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	p, err := openStored(ctx, &c, clusters...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	if resume {
		if err := p.Resume(ctx, whoAmI(), time.Now()); err != nil {
			return err
		}
		return printResult(cmd, undoResult{}, func(w *strings.Builder) { w.WriteString("Steering is no longer halted.\n") })
	}
	done := showProgress(cmd, "Waiting for a cycle under way, then taking back.")
	levers, failure := p.Undo(ctx, whoAmI(), time.Now())
	done()
	if failure != nil && levers == nil {
		return failure
	}
	failed := 0
	for _, u := range levers {
		if u.Failed {
			failed++
		}
	}
	if failed > 0 {
		failure = errors.Join(failure, fmt.Errorf("%s could not be taken back; the dead-man switch stays, or run undo again", count(failed, "lever")))
	}
	result := undoResult{true, levers}
	return errors.Join(printResult(cmd, result, result.print), failure)
}

func (r undoResult) print(w *strings.Builder) {
	if len(r.Levers) == 0 {
		w.WriteString("Nothing was in force.\n")
	}
	var rows [][]string
	for _, u := range r.Levers {
		if u.Stays != "" {
			u.Stays = "stays: " + u.Stays
		}
		rows = append(rows, []string{u.Job.Cluster, "job " + u.Job.ID, string(u.Kind), cmp.Or(u.Stays, "taken back")})
	}
	printTable(w, rows)
	w.WriteString("Steering is halted until dayahead undo --resume.\n")
}
