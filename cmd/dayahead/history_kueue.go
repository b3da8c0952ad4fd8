package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/history"
	"dayahead/cmd/dayahead/internal/config"
	"dayahead/model"
)

// kueueClustersToRead returns the Kueue clusters that history --since reads, and the time that they have to answer. It
// returns none if Slurm's accounting is to be read.
func kueueClustersToRead(cmd *cobra.Command, accounting history.Accounting) (clusters []config.Cluster, timeout time.Duration, err error) {
	if accounting.BinDir != "" { // --slurm-bin was given.
		return nil, 0, nil
	}
	c, err := loadOptionalConfig(cmd)
	if err != nil {
		return nil, 0, err
	}
	onlyKueue := !slices.ContainsFunc(c.Clusters, func(c config.Cluster) bool { return c.Kueue == nil })
	readAll := onlyKueue && (accounting.Cluster == "" || accounting.Cluster == "all")
	for _, cluster := range c.Clusters {
		if cluster.Kueue != nil && (cluster.Name == accounting.Cluster || readAll) {
			clusters = append(clusters, cluster)
		}
	}
	return clusters, time.Duration(c.ReadTimeout), nil
}

// importWorkloads makes a history of the Workloads that the Kueue clusters still have.
func importWorkloads(
	ctx context.Context, clusters []config.Cluster, timeout time.Duration, since time.Time, o history.Options,
) (history.Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var jobs []model.Observed
	for _, cluster := range clusters {
		state, err := cluster.KueueReader().Read(ctx, since)
		if err != nil {
			return history.Stream{}, fmt.Errorf("cluster %s: %w", cluster.Name, err)
		}
		jobs = append(jobs, state.Jobs...)
	}
	h, err := history.FromJobs("Kueue", jobs, since, o)
	if err != nil {
		return history.Stream{}, fmt.Errorf("%w; Kueue keeps a finished Workload only as long as its Job", err)
	}
	return history.Stream{Format: h.Format, Jobs: len(h.Records), Records: slices.Values(h.Records), Notes: h.Notes}, nil
}
