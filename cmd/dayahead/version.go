package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// release is set by make dist.
var release string

// version falls back on what the go command knew of the checkout.
func version() string {
	var built string
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main.Version
	}
	return cmp.Or(release, built, "(devel)")
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			return printResult(cmd, map[string]string{"version": version(), "go": runtime.Version(), "platform": platform}, func(w *strings.Builder) {
				fmt.Fprintf(w, "dayahead version %s (%s, %s)\n", version(), runtime.Version(), platform)
			})
		},
	}
}
