// Dayahead plans a GPU fleet's next 24 hours, beside the scheduler that is already there.
//
// Each command has a file of its name, with its flags and its help. [newRoot] lists the commands. The work that
// they share is in the packages under internal: config reads the configuration, connect makes clusters and a store
// of it, daemon is the loop of dayahead run, client asks a running sidecar, and render writes text for a terminal.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // for a machine or an image without time zones

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/render"
)

func main() {
	if err := newRoot().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "dayahead:", render.PrintableLines(err.Error()))
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "dayahead",
		Short:         "Plan a GPU fleet's next 24 hours, beside the scheduler that is already there",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().Bool("json", false, "print the result as JSON")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		newAdvice(),
		newBacktest(),
		newBackup(),
		newCheck(),
		newHistory(),
		newDeadMan(),
		newDemo(),
		newDoctor(),
		newInit(),
		newPlan(),
		newQueue(),
		newReport(),
		newRestore(),
		newRun(),
		newSimulate(),
		newSnapshot(),
		newSubmit(),
		newUndo(),
		newVersion(),
		newWhatIf(),
		newWhy(),
	)
	addCompletions(root)
	return root
}

// exactly is cobra.ExactArgs with a message that shows the arguments.
func exactly(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > n:
			return fmt.Errorf("unexpected argument %q; usage: %s", args[n], cmd.UseLine())
		case len(args) < n:
			return fmt.Errorf("an argument is missing; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// interruptible returns a context that the first Ctrl-C or SIGTERM ends. A second ends the process.
func interruptible(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
