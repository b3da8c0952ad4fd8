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

	"dayahead/cmd/dayahead/internal/config"
	"dayahead/cmd/dayahead/internal/connect"
	"dayahead/cmd/dayahead/internal/render"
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
	// The store may still call expired advice open, since only a sidecar that steers marks it as stale.
	list = slices.DeleteFunc(list, func(a planner.Advice) bool { return !time.Now().Before(a.Expires) })
	if all {
		list, err = p.AllAdvice(ctx, planner.Page{})
	}
	if err != nil {
		return err
	}
	// A halt is only mentioned beside the list, so a failure to read it is ignored.
	if halt, _ := p.Halted(ctx); halt != nil {
		warn(cmd, render.DescribeHalt(halt))
	}
	return printResult(cmd, list, func(w *strings.Builder) {
		for i := range list {
			render.Advice(w, &list[i])
		}
		if len(list) == 0 {
			w.WriteString("There is no advice.\n")
		} else if !all {
			w.WriteString("Decide with dayahead advice approve ID, or dayahead advice reject ID.\n")
		}
	})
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
	durationFlag(cmd.Flags(), &wait, "wait", defaultApprovalWait, "wait this long for the outcome; 0 only stores the approval")
	return cmd
}

func newReject() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reject ID",
		Short: "Have the sidecar plan without a piece of advice",
		Args:  exactly(1),
		RunE: withStore(func(cmd *cobra.Command, p *planner.Planner, args []string) error {
			return decide(cmd, p, args[0], p.Reject, 0) // There is no outcome to wait for.
		}),
	}
	addConfigFlag(cmd)
	return cmd
}

// recordDecision is [planner.Planner.Approve] or [planner.Planner.Reject].
type recordDecision func(ctx context.Context, id int64, by string) error

// decide records a decision on the advice whose ID is in idText. After an approval it waits up to wait for the
// sidecar to carry the advice out.
func decide(cmd *cobra.Command, p *planner.Planner, idText string, record recordDecision, wait time.Duration) error {
	id, err := strconv.ParseInt(idText, 10, 64)
	if err != nil || id < 1 {
		return fmt.Errorf("%q is not the number of a piece of advice; dayahead advice lists them", idText)
	}
	ctx := cmd.Context()
	if err := record(ctx, id, whoAmI()); err != nil {
		return err
	}
	advice, err := p.Advice(ctx, id)
	done := showProgress(cmd, "Waiting for the sidecar.")
	end := time.Now().Add(wait)
	for err == nil && advice.State == planner.AdviceApproved && time.Now().Before(end) {
		time.Sleep(approvalPollInterval)
		advice, err = p.Advice(ctx, id)
	}
	done()
	if err != nil {
		return err
	}
	var failure error
	switch {
	case advice.State == planner.AdviceApproved && wait > 0:
		failure = fmt.Errorf("advice %d is approved, but no sidecar has taken it up within %s; "+
			"the next dayahead run will check it again", id, wait)
	case advice.Detail != "": // Detail says why the advice was not carried out.
		failure = fmt.Errorf("advice %d is %s", id, advice.Fate())
	}
	return errors.Join(failure, printResult(cmd, advice, func(w *strings.Builder) {
		if failure == nil {
			fmt.Fprintf(w, "Advice %d is %s.\n", id, render.Printable(advice.Fate()))
		}
	}))
}

// withStore returns a command's RunE that opens the configured store, calls work with a planner on it, and closes it.
func withStore(work func(*cobra.Command, *planner.Planner, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := config.Load(configPath(cmd))
		if err != nil {
			return err
		}
		p, err := connect.OpenStore(cmd.Context(), &c)
		if err != nil {
			return err
		}
		return errors.Join(work(cmd, p, args), p.Close())
	}
}
