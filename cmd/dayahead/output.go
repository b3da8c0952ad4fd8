package main

import (
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/render"
)

// wantsJSON reports whether --json was given.
func wantsJSON(cmd *cobra.Command) bool {
	on, err := cmd.Flags().GetBool("json")
	return err == nil && on
}

// printResult writes a command's result: value as JSON with --json, and otherwise what text writes.
func printResult(cmd *cobra.Command, value any, text func(w *strings.Builder)) error {
	if wantsJSON(cmd) {
		return render.JSON(cmd.OutOrStdout(), value)
	}
	var b strings.Builder
	text(&b)
	_, err := io.WriteString(cmd.OutOrStdout(), render.PrintableLines(b.String()))
	return err
}

// warn writes each warning to standard error, on a line of its own.
func warn(cmd *cobra.Command, warnings ...string) {
	for _, warning := range warnings {
		cmd.PrintErrln("warning:", render.Printable(warning))
	}
}

// newLogger returns a logger on standard error, which writes JSON lines with --json.
func newLogger(cmd *cobra.Command) *slog.Logger {
	if wantsJSON(cmd) {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
}

// showProgress is [render.Progress] on standard error.
func showProgress(cmd *cobra.Command, message string) (done func()) {
	return render.Progress(cmd.ErrOrStderr(), message)
}
