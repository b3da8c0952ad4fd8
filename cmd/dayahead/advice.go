package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/planner"
)

func newAdvice() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "advice",
		Short: "List the advice that awaits a decision, most gain first",
		Args:  exactly(0),
		RunE: withStore(func(cmd *cobra.Command, p *planner.Planner, _ []string) error {
			return listAdvice(cmd, p, all)
		}),
	}
	addConfigFlag(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "list the last 100 pieces in any state, newest first")
	cmd.AddCommand(newApprove(), newReject())
	return cmd
}

func listAdvice(cmd *cobra.Command, p *planner.Planner, all bool) error {
	ctx := cmd.Context()
	list, err := p.OpenAdvice(ctx)
	// Only a sidecar that steers marks advice as stale.
	list = slices.DeleteFunc(list, func(a planner.Advice) bool { return !time.Now().Before(a.Expires) })
	if all {
		list, err = p.AllAdvice(ctx, planner.Page{})
	}
	if err != nil {
		return err
	}
	if halt, _ := p.Halted(ctx); halt != nil {
		warn(cmd, describeHalt(halt))
	}
	return printResult(cmd, list, func(w *strings.Builder) {
		for i := range list {
			printAdvice(w, &list[i])
		}
		if len(list) == 0 {
			w.WriteString("There is no advice.\n")
		} else if !all {
			w.WriteString("Decide with dayahead advice approve ID, or dayahead advice reject ID.\n")
		}
	})
}

func printAdvice(w *strings.Builder, a *planner.Advice) {
	fmt.Fprintf(w, "Advice %d on %s: %s\n", a.ID, printable(a.For.Cluster), printable(a.Title))
	rows := [][]string{{"  Gain", money(a.Gain)}, {"  Why", a.Reason}}
	add := func(label string, lines ...string) {
		for _, line := range lines {
			rows, label = append(rows, []string{label, line}), ""
		}
	}
	add("  Loses", describeLosers(a.Losers)...)
	add("  Runs", a.Commands...)
	for _, c := range a.Covers {
		text := fmt.Sprintf("job %s until it next starts: %s", c.Job.ID, strings.Trim(fmt.Sprint(c.Kinds), "[]"))
		if c.Pools != nil {
			text += ", at home or in " + strings.Join(c.Pools, ", ")
		}
		if len(c.Kinds) > 0 {
			add("  Covers", text)
		}
	}
	if a.State == planner.AdviceOpen {
		add("  Expires", a.Expires.UTC().Format("Jan 2 15:04:05 MST"))
	} else {
		add("  State", a.Fate())
	}
	printTable(w, rows)
	w.WriteString("\n")
}

func describeLosers(losers []planner.Loser) []string {
	if len(losers) == 0 {
		return []string{"nobody"}
	}
	lines := make([]string, len(losers))
	for i, l := range losers {
		var what []string
		if l.Paused {
			what = append(what, "is paused")
		}
		if l.Delay > 0 {
			what = append(what, "ends "+l.Delay.String()+" later")
		}
		who := "job " + l.Job
		if l.User != "" {
			who += " of " + l.User
		}
		lines[i] = who + " " + strings.Join(append(what, "loses "+money(l.Cost)), ", ")
	}
	return lines
}

func newApprove() *cobra.Command {
	var wait time.Duration
	cmd := &cobra.Command{
		Use:   "approve ID",
		Short: "Have the sidecar check a piece of advice on fresh state, and carry it out",
		Long: `Have the sidecar check a piece of advice on fresh state, and carry it out.
The exit status is 1 if it is stale or fails, or if no sidecar has taken it up in time.`,
		Args: exactly(1),
		RunE: withStore(func(cmd *cobra.Command, p *planner.Planner, args []string) error {
			return decide(cmd, p, args[0], p.Approve, wait)
		}),
	}
	addConfigFlag(cmd)
	cmd.Flags().DurationVar(&wait, "wait", time.Minute, "wait this long for the outcome; 0 only stores the approval")
	return cmd
}

func newReject() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reject ID",
		Short: "Have the sidecar plan without a piece of advice",
		Args:  exactly(1),
		RunE: withStore(func(cmd *cobra.Command, p *planner.Planner, args []string) error {
			return decide(cmd, p, args[0], p.Reject, 0)
		}),
	}
	addConfigFlag(cmd)
	return cmd
}

func decide(cmd *cobra.Command, p *planner.Planner, word string, decision func(context.Context, int64, string) error, wait time.Duration) error {
	id, err := strconv.ParseInt(word, 10, 64)
	if err != nil || id < 1 {
		return fmt.Errorf("%q is not the number of a piece of advice; dayahead advice lists them", word)
	}
	ctx := cmd.Context()
	if err := decision(ctx, id, whoAmI()); err != nil {
		return err
	}
	a, err := p.Advice(ctx, id)
	done := showProgress(cmd, "Waiting for the sidecar.")
	for end := time.Now().Add(wait); err == nil && a.State == planner.AdviceApproved && time.Now().Before(end); {
		time.Sleep(100 * time.Millisecond)
		a, err = p.Advice(ctx, id)
	}
	if done(); err != nil {
		return err
	}
	var failure error
	switch {
	case a.State == planner.AdviceApproved && wait > 0:
		failure = fmt.Errorf("advice %d is approved, but no sidecar has taken it up within %s; the next dayahead run will check it again", id, wait)
	case a.Detail != "":
		failure = fmt.Errorf("advice %d is %s", id, a.Fate())
	}
	return errors.Join(failure, printResult(cmd, a, func(w *strings.Builder) {
		if failure == nil {
			fmt.Fprintf(w, "Advice %d is %s.\n", id, printable(a.Fate()))
		}
	}))
}
