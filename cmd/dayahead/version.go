package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// release is the version number, which make dist sets through the linker.
var release string

// version returns the release, or else the version that go build recorded from the checkout.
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
			result := map[string]string{"version": version(), "go": runtime.Version(), "platform": platform}
			return printResult(cmd, result, func(w *strings.Builder) {
				fmt.Fprintf(w, "dayahead version %s (%s, %s)\n", version(), runtime.Version(), platform)
			})
		},
	}
}
