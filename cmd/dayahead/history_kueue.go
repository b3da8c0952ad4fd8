package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/history"
	"dayahead/cmd/dayahead/internal/config"
	"dayahead/model"
)

// kueuesFor returns the Kueue clusters that history --since is to read, or nil for Slurm's accounting.
func kueuesFor(cmd *cobra.Command, a history.Accounting) (clusters []config.Cluster, timeout time.Duration, err error) {
	if a.BinDir != "" {
		return nil, 0, nil
	}
	c, err := config.Load(configPath(cmd))
	if errors.Is(err, fs.ErrNotExist) && !cmd.Flags().Changed("config") {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	onlyKueue := !slices.ContainsFunc(c.Clusters, func(c config.Cluster) bool { return c.Kueue == nil })
	for _, cluster := range c.Clusters {
		if cluster.Kueue != nil && (cluster.Name == a.Cluster || onlyKueue && (a.Cluster == "" || a.Cluster == "all")) {
			clusters = append(clusters, cluster)
		}
	}
	return clusters, time.Duration(c.ReadTimeout), nil
}

func importWorkloads(ctx context.Context, clusters []config.Cluster, timeout time.Duration, since time.Time, o history.Options) (history.History, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var jobs []model.Observed
	for _, cluster := range clusters {
		state, err := cluster.KueueReader().Read(ctx, since)
		if err != nil {
			return history.History{}, fmt.Errorf("cluster %s: %w", cluster.Name, err)
		}
		jobs = append(jobs, state.Jobs...)
	}
	h, err := history.FromJobs("Kueue", jobs, since, o)
	if err != nil {
		return history.History{}, fmt.Errorf("%w; Kueue keeps a finished Workload only as long as its Job", err)
	}
	return h, nil
}
