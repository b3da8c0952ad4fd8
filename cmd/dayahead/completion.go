package main

import (
	"github.com/spf13/cobra"

	"dayahead/planner"
)

// addCompletions tells the shells what cobra cannot see: the modes, and which commands take no file.
func addCompletions(root *cobra.Command) {
	modes := []string{string(planner.Shadow), string(planner.Advisor), string(planner.Autonomous)}
	for _, cmd := range root.Commands() {
		if cmd.Flags().Lookup("mode") != nil {
			_ = cmd.RegisterFlagCompletionFunc("mode", cobra.FixedCompletions(modes, cobra.ShellCompDirectiveNoFileComp)) // The flag is there.
		}
		if cmd.Use == cmd.Name() {
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	}
}
