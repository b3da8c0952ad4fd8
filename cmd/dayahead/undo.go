package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/config"
	"dayahead/cmd/dayahead/internal/connect"
	"dayahead/cmd/dayahead/internal/render"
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

// undoResult is what undo prints.
type undoResult struct {
	Halted bool             `json:"halted"`
	Levers []planner.Undone `json:"levers"`
	// Swept is what a Kueue cluster still had once the journal's levers were taken back.
	Swept []connect.Swept `json:"swept,omitzero"`
}

func undo(cmd *cobra.Command, resume bool) (err error) {
	c, clusters, err := loadClusters(cmd)
	if err != nil {
		return err
	}
	// Every cluster gets a writer: one that is in shadow mode now may have writes in force from before.
	for i := range clusters {
		if err := connect.AddWriter(&clusters[i], &c, &c.Clusters[i]); err != nil {
			return err
		}
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	p, err := connect.OpenStore(ctx, &c, clusters...)
	if err != nil && slices.ContainsFunc(c.Clusters, func(c config.Cluster) bool { return c.Kueue != nil }) {
		return fmt.Errorf("%w\nOn Kueue, dayahead dead-man --now takes all back without a store", err)
	}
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
	swept, errSweep := connect.Sweep(ctx, clusters)
	done()
	failure = errors.Join(failure, errSweep)
	// After a failure, print a result only if there is something to list.
	if failure != nil && levers == nil && swept == nil {
		return failure
	}
	failed := 0
	for _, u := range levers {
		if u.Failed {
			failed++
		}
	}
	if failed > 0 {
		failure = errors.Join(failure, fmt.Errorf(
			"%s could not be taken back; the dead-man switch stays, or run undo again", render.Count(failed, "lever")))
	}
	result := undoResult{Halted: true, Levers: levers, Swept: swept}
	return errors.Join(printResult(cmd, result, result.print), failure)
}

func (r undoResult) print(w *strings.Builder) {
	if len(r.Levers)+len(r.Swept) == 0 {
		w.WriteString("Nothing was in force.\n")
	}
	var rows [][]string
	for _, u := range r.Levers {
		if u.Stays != "" {
			u.Stays = "stays: " + u.Stays
		}
		rows = append(rows, []string{u.Job.Cluster, "job " + u.Job.ID, string(u.Kind), cmp.Or(u.Stays, "taken back")})
	}
	render.Table(w, rows)
	printSwept(w, r.Swept)
	w.WriteString("Steering is halted until dayahead undo --resume.\n")
}
