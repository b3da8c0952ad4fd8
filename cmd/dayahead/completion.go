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
			complete := cobra.FixedCompletions(modes, cobra.ShellCompDirectiveNoFileComp)
			_ = cmd.RegisterFlagCompletionFunc("mode", complete) // It fails only for a flag that does not exist.
		}
		if cmd.Use == cmd.Name() { // The usage line names no argument.
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	}
}
