package lever

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

// Place returns the change that lets the job start in the pools. The change keeps the job out of other pools too, as
// far as partitions and features can tell nodes apart. A pool of another cluster of the federation is "cluster/pool".
// The new place is worked out from the job's home, not from an earlier placement. layoutOf returns a cluster's pools
// and partitions.
func (v *View) Place(pools []string, layoutOf func(cluster string) (translate.Layout, error)) ([]model.Change, error) {
	current, original := v.currentAndOriginal(Placement)
	home := PlaceOf(original)
	switch {
	case len(pools) == 0:
		return nil, errors.New("a placement needs a pool")
	case sameSet(PlaceOf(current).Pools, pools):
		return nil, nil
	case !v.WaitingOrStopping():
		return nil, ErrStarted
	}
	poolsByCluster := map[string][]string{}
	for _, name := range pools {
		cluster, pool, isElsewhere := strings.Cut(name, "/")
		if !isElsewhere {
			cluster = v.Cluster
			pool = name
		}
		poolsByCluster[cluster] = append(poolsByCluster[cluster], pool)
	}
	to := Place{Clusters: slices.Sorted(maps.Keys(poolsByCluster)), Pools: pools}
	if err := v.checkClusters(to.Clusters, home); err != nil {
		return nil, err
	}
	var nodes placementNodes
	layouts := map[string]translate.Layout{}
	for _, cluster := range to.Clusters {
		layout, err := layoutOf(cluster)
		if err == nil {
			err = nodes.add(v, home, layout, poolsByCluster[cluster])
		}
		if err != nil {
			return nil, fmt.Errorf("cluster %s: %w", cluster, err)
		}
		layouts[cluster] = layout
	}
	to.Partitions = nodes.partitions(home.Partitions)
	// Another cluster judges the job as it would arrive there: in the new partitions.
	placed := *v.Record
	placed.Partitions = to.Partitions
	for _, cluster := range to.Clusters {
		if refusal := layouts[cluster].Policy().RefuseTransfer(&placed); refusal != nil && cluster != v.Cluster {
			return nil, fmt.Errorf("cluster %s: %w", cluster, refusal)
		}
	}
	// A job outside a federation and a task of an array cannot change cluster, so their clusters stay as they were.
	if home.Clusters == nil || v.Record.Array != "" {
		to.Clusters = home.Clusters
	}
	to.Features = joinConstraints(home.Features, nodes.features(to.Partitions))
	return v.changeTo(Placement, to.String()), nil
}

// checkClusters fails if a placement names another cluster, and the job cannot be sent there.
func (v *View) checkClusters(clusters []string, home Place) error {
	switch {
	case slices.Equal(clusters, []string{v.Cluster}):
		return nil
	case v.Record.Array != "":
		return errors.New("it is a task of an array, which Slurm would strand on its way to another cluster")
	case home.Clusters == nil:
		return errors.New("it was not submitted to a federation, so it cannot move to another cluster")
	case v.Record.Reservation != "":
		return errors.New("it is bound to a reservation here, which must be taken back first")
	}
	return nil
}
