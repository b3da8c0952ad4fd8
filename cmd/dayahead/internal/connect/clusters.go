// Package connect turns a configuration into what the planner works with: a reader for each cluster, a writer for
// each that is steered, and the store. Start in clusters.go. hooks.go has the optional methods of an adapter.
package connect

import (
	"errors"
	"fmt"

	"dayahead/adapters/kueue"
	"dayahead/adapters/slurm"
	"dayahead/cmd/dayahead/internal/config"
	"dayahead/planner"
)

// Clusters returns the configured clusters in their order, each with its reader and, if it has a Prometheus,
// its meter. They have no writers yet. No cluster is contacted.
func Clusters(c *config.Config) ([]planner.Cluster, error) {
	if len(c.Clusters) == 0 {
		return nil, errors.New("clusters: there is none; add one, such as clusters: [{name: main}] for the Slurm on PATH, " +
			"or write one with dayahead init --force")
	}
	clusters := make([]planner.Cluster, len(c.Clusters))
	for i := range c.Clusters {
		configured := &c.Clusters[i]
		reader, err := NewReader(configured)
		if err != nil {
			return nil, err
		}
		meter, err := configured.Meter()
		if err != nil {
			return nil, err
		}
		clusters[i] = planner.Cluster{Name: configured.Name, Reader: reader, Meter: meter}
	}
	return clusters, nil
}

// NewReader returns the reader for a cluster's kind of scheduler, without contacting the cluster.
func NewReader(configured *config.Cluster) (planner.Reader, error) {
	if configured.Kueue != nil {
		return configured.KueueReader(), nil
	}
	return configured.Reader()
}

// EnableSteering sets the modes of the clusters that [Clusters] returned, and gives a writer to each that is not
// in shadow mode.
func EnableSteering(c *config.Config, clusters []planner.Cluster) error {
	for i := range clusters {
		clusters[i].Modes = c.Modes(&c.Clusters[i])
		if len(clusters[i].Modes) == 0 {
			continue
		}
		if err := errors.Join(c.CheckSteering(), AddWriter(&clusters[i], c, &c.Clusters[i])); err != nil {
			return err
		}
	}
	return nil
}

// AddWriter gives a cluster the writer and the dead-man switch that go with its reader.
// configured is the cluster's entry in c.
func AddWriter(cluster *planner.Cluster, c *config.Config, configured *config.Cluster) error {
	switch reader := cluster.Reader.(type) {
	case *slurm.Reader:
		writer, err := configured.Writer(reader)
		if err != nil {
			return err
		}
		cluster.Writer = writer
		cluster.Guard = writer
	case *kueue.Reader:
		writer, err := c.KueueWriter(reader)
		if err != nil {
			return err
		}
		cluster.Writer = writer
		cluster.Guard = writer
		// Holds and pauses are only advised until they have worked on a test Workload.
		cluster.Unproven = writer.Unproven
	default:
		return fmt.Errorf("cluster %s cannot be steered", configured.Name)
	}
	return nil
}
