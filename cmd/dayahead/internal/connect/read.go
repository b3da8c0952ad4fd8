package connect

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"dayahead/model"
	"dayahead/planner"
)

// ReadStates reads all clusters in parallel. It returns the states of those that answered in time, and the errors of
// the others.
func ReadStates(ctx context.Context, timeout model.Duration, clusters []planner.Cluster) (read []model.State, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(timeout))
	defer cancel()
	states := make([]model.State, len(clusters))
	errs := make([]error, len(clusters))
	var reading sync.WaitGroup
	for i, cluster := range clusters {
		// The zero time asks for no ended jobs.
		reading.Go(func() { states[i], errs[i] = cluster.Reader.Read(ctx, time.Time{}) })
	}
	reading.Wait()
	for i, cluster := range clusters {
		if errs[i] != nil {
			errs[i] = fmt.Errorf("cluster %s: %w", cluster.Name, errs[i])
		} else {
			read = append(read, states[i])
		}
	}
	return read, errors.Join(errs...)
}
