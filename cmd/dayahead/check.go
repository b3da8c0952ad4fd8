package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/render"
	"dayahead/model"
)

func newCheck() *cobra.Command {
	return &cobra.Command{
		Use:   "check SNAPSHOT PLAN",
		Short: "Hold a plan to the hard rules, and price it",
		Long: `Hold a plan to the hard rules, and price it. Either file may be "-" for standard input.
The exit status is 1 if the plan is not valid.`,
		Example: "  dayahead plan snapshot.json --json | dayahead check snapshot.json -",
		Args:    exactly(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return check(cmd, args[0], args[1]) },
	}
}

func check(cmd *cobra.Command, snapshotPath, planPath string) error {
	if err := stdinOnce(snapshotPath, planPath); err != nil {
		return err
	}
	snapshot, err := readSnapshot(cmd, snapshotPath)
	if err != nil {
		return err
	}
	plan, err := readPlan(cmd, planPath)
	if err != nil {
		return err
	}
	problem, err := model.NewProblem(snapshot)
	if err != nil {
		return inFile(snapshotPath, err)
	}
	verdict := problem.Check(plan)
	err = printResult(cmd, verdict, func(w *strings.Builder) {
		if !verdict.Valid {
			fmt.Fprintf(w, "The plan is not valid: %s\n", render.Count(len(verdict.Faults), "fault"))
			return
		}
		fmt.Fprintf(w, "The plan is valid, and costs %s\n", render.Money(verdict.Cost))
		render.Verdict(w, verdict)
	})
	if err != nil {
		return err
	}
	return inFile(planPath, verdict.Err())
}
