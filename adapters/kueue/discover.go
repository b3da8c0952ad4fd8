package kueue

import (
	"context"
	"errors"

	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/object"
)

// Cluster is what [Discover] found.
type Cluster struct {
	// Context is the kubeconfig's context, and is empty inside a pod. Version is that of Kueue's API, such as v1beta2.
	Context, Version string
	// Workers has the names of MultiKueue's worker clusters. A value is true if the kubeconfig has a context of that
	// name.
	Workers map[string]bool
}

// Discover returns the cluster that kubectl would reach. If there is none the error is [ErrNoConfig].
func Discover(ctx context.Context) (Cluster, error) {
	// The zero Access looks where kubectl does, and a timeout of 0 means the default.
	c := kube.New(Access{}, 0)
	s, err := c.Session()
	if err != nil {
		return Cluster{}, err
	}
	found := Cluster{Context: s.Context, Workers: map[string]bool{}}
	if found.Version, err = kueueVersion(ctx, c); err != nil {
		return Cluster{}, err
	}
	configs, _, err := kube.List(ctx, c, kube.Query{Resource: kube.MultiKueueConfigs}, object.Decode[object.MultiKueueConfig])
	if err != nil && !errors.Is(err, kube.ErrNotServed) {
		return Cluster{}, err
	}
	for _, config := range configs {
		for _, name := range config.Spec.Clusters {
			found.Workers[name] = s.Contexts[name]
		}
	}
	return found, nil
}
