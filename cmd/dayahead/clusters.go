package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/config"
	"dayahead/planner"
)

func addConfigFlag(cmd *cobra.Command) {
	cmd.Flags().String("config", config.DefaultPath, "the configuration `FILE`")
}

func configPath(cmd *cobra.Command) string { return cmd.Flag("config").Value.String() }

// loadClusters reads a configuration that must name a cluster, and contacts none of them.
func loadClusters(cmd *cobra.Command) (config.Config, []planner.Cluster, error) {
	path := configPath(cmd)
	c, err := config.Load(path)
	if err != nil {
		return c, nil, err
	}
	if len(c.Clusters) == 0 {
		return c, nil, fmt.Errorf("%s: clusters: there is none; add one, such as clusters: [{name: main}] for the Slurm on PATH", path)
	}
	clusters := make([]planner.Cluster, len(c.Clusters))
	for i := range c.Clusters {
		reader, err := c.Clusters[i].Reader()
		if err != nil {
			return c, nil, inFile(path, err)
		}
		clusters[i] = planner.Cluster{Name: c.Clusters[i].Name, Reader: reader}
	}
	return c, clusters, nil
}
