package slurm

import (
	"context"
	"fmt"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
)

// source is a way to ask Slurm, for the length of one read: the tools, or a session with slurmrestd. In each
// method, cluster is Slurm's own name for the cluster.
type source interface {
	// fetch returns slurmctld's jobs, nodes, partitions or reservations.
	fetch(ctx context.Context, kind record.Kind) (record.Reply, error)
	// topologies returns the default topology, and then those that the partitions name.
	topologies(ctx context.Context, partitions []record.Partition) ([]notation.Topology, error)
	// accounted returns accounting's records of the runs that ended since a time, and perhaps others.
	accounted(ctx context.Context, cluster string, since time.Time) ([]record.Job, error)
	// steps returns the steps of the jobs with these ids, or none if the cluster cannot record the use of GPUs.
	steps(ctx context.Context, cluster string, ids []string, since time.Time) ([]record.Step, error)
	associations(ctx context.Context, cluster string) ([]record.Association, error)
	qos(ctx context.Context) ([]record.QOS, error)
	// clockAhead returns how far the cluster's clock is ahead of this machine's, or zero if that is not known.
	clockAhead(ctx context.Context) (time.Duration, error)
}

// clusterInfo is what a source says of its cluster. settings is nil for slurmrestd, which does not tell them.
type clusterInfo struct {
	name, version string
	settings      map[string]string
}

// releaseNumber turns a version such as "24.11.5" into 2411, which can be compared. Other text gives 0.
func releaseNumber(version string) int {
	var year, month int
	if _, err := fmt.Sscanf(version, "%d.%d", &year, &month); err != nil {
		return 0
	}
	return year*100 + month
}
