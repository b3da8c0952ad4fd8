package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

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
		defer showProgress(cmd, "Backing up.")()
		contents, err = planner.Backup(ctx, location, w, time.Now())
		return err
	}
	if path == stdinPath {
		if isTerminal(cmd.OutOrStdout()) {
			return errors.New("a backup is not text; send it to a file or a pipe")
		}
		return write(cmd.OutOrStdout())
	}
	if err := writeWhole(path, write); err != nil {
		return err
	}
	return printResult(cmd, contents, func(w *strings.Builder) { fmt.Fprintf(w, "Wrote %s, with %s.\n", path, describeBackup(contents)) })
}

// writeWhole makes a file for its owner alone, which gets its name only once all of it is on the disk.
func writeWhole(path string, write func(io.Writer) error) error {
	taken := fmt.Errorf("%s already exists; name a new file", path)
	if _, err := os.Lstat(path); err == nil {
		return taken
	}
	part, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".part")
	if err != nil {
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(part.Name())
	if err = write(part); err == nil {
		err = part.Sync()
	}
	if err = errors.Join(err, part.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link fails if the name was taken meanwhile. Not every file system has links.
	if err = os.Link(part.Name(), path); errors.Is(err, fs.ErrExist) {
		return taken
	} else if err != nil {
		if err = os.Rename(part.Name(), path); err != nil {
			return err
		}
	}
	folder, err := os.Open(filepath.Dir(path))
	if err == nil { // A folder that may only be written cannot be synced.
		_, _ = folder.Sync(), folder.Close()
	}
	return nil
}

func describeBackup(c planner.BackupContents) string {
	return count(c.Rows["cycles"], "cycle") + " and " + count(c.Rows["journal"], "journal row")
}
