package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/planner"
)

func newRestore() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty store from a backup",
		Long: `Fill the configured store from a backup, or with - from standard input. The store must be new or empty.
A backup that is cut off or damaged restores nothing. Steering is then halted until dayahead undo --resume,
since the journal does not know what was written after the backup.`,
		Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error { return restore(cmd, args[0]) },
	}
	addConfigFlag(cmd)
	return cmd
}

func restore(cmd *cobra.Command, path string) error {
	location, err := storeLocation(cmd)
	if err != nil {
		return err
	}
	from := cmd.InOrStdin()
	if path != stdinPath {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		from = file
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	done := showProgress(cmd, "Restoring.")
	contents, err := planner.Restore(ctx, location, from, whoAmI()+" (restore)", time.Now())
	done()
	if err != nil {
		return inFile(path, err)
	}
	return printResult(cmd, contents, func(w *strings.Builder) {
		fmt.Fprintf(w, "Restored %s, as of %s.\n", describeBackup(contents), contents.At.Local().Format(time.RFC3339))
		w.WriteString("Steering is halted until dayahead undo --resume. If a cluster was steered after that time, let its\n" +
			"dead-man switch run first: only the switch knows all that was written.\n")
	})
}
