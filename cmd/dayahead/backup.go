package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/outfile"
	"dayahead/cmd/dayahead/internal/render"
	"dayahead/planner"
)

func newBackup() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write all that the store holds to a new file",
		Long: `Write all that the store holds at one moment to a new file, or with - to standard output.
It works beside dayahead run, and changes nothing. The file restores into SQLite or PostgreSQL.`,
		Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error { return backup(cmd, args[0]) },
	}
	addConfigFlag(cmd)
	return cmd
}

func backup(cmd *cobra.Command, path string) error {
	location, err := storeLocation(cmd)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	var contents planner.BackupContents
	write := func(w io.Writer) (err error) {
		done := showProgress(cmd, "Backing up.")
		defer done()
		contents, err = planner.Backup(ctx, location, w, time.Now())
		return err
	}
	if path == stdinPath { // Here "-" stands for standard output.
		if render.IsTerminal(cmd.OutOrStdout()) {
			return errors.New("a backup is not text; send it to a file or a pipe")
		}
		return write(cmd.OutOrStdout())
	}
	if err := outfile.WriteAtomically(path, write); err != nil {
		return err
	}
	return printResult(cmd, contents, func(w *strings.Builder) {
		fmt.Fprintf(w, "Wrote %s, with %s.\n", path, describeBackup(contents))
	})
}

func describeBackup(c planner.BackupContents) string {
	return render.Count(c.Rows["cycles"], "cycle") + " and " + render.Count(c.Rows["journal"], "journal row")
}
