package main

import (
	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/config"
	"dayahead/cmd/dayahead/internal/connect"
	"dayahead/planner"
)

// loadClusters reads a configuration that must name a cluster, and makes the readers. It contacts no cluster.
func loadClusters(cmd *cobra.Command) (config.Config, []planner.Cluster, error) {
	path := configPath(cmd)
	c, err := config.Load(path)
	if err != nil {
		return c, nil, err
	}
	clusters, err := connect.Clusters(&c)
	return c, clusters, inFile(path, err)
}
