package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/doctor"
	"dayahead/cmd/dayahead/internal/render"
)

func newDoctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration, the store, each cluster and its Prometheus, and say what will not be modelled",
		Long: `Check the configuration, the store, each cluster and its Prometheus, and say what will not be modelled.
In every mode, say which levers would work on each cluster, and what rules out the others.
Clusters are only read, but on a Kueue that is to be steered a test Workload is held, paused and deleted.
The exit status is 1 if a check fails; a warning does not change it.`,
		Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd) },
	}
	addConfigFlag(cmd)
	return cmd
}

func runDoctor(cmd *cobra.Command) error {
	c, clusters, err := loadClusters(cmd)
	if err != nil {
		return err
	}
	done := showProgress(cmd, "Checking "+render.Count(len(clusters), "cluster")+".")
	result := doctor.Examine(cmd.Context(), configPath(cmd), c, clusters)
	done()
	if err := printResult(cmd, result, result.Print); err != nil || result.Healthy {
		return err
	}
	return fmt.Errorf("%s failed", render.Count(result.Failed(), "check"))
}
