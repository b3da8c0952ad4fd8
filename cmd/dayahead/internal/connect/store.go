package connect

import (
	"context"

	"dayahead/cmd/dayahead/internal/config"
	"dayahead/planner"
)

// OpenOrCreateStore returns a planner on the configured store, which is created if there is none.
func OpenOrCreateStore(ctx context.Context, c *config.Config, clusters ...planner.Cluster) (*planner.Planner, error) {
	location, err := c.StoreLocation()
	if err != nil {
		return nil, err
	}
	return planner.New(ctx, c.Config, location, clusters...)
}

// OpenStore returns a planner on a store that exists. It creates none: an empty store has no advice and nothing to
// undo, so a wrong path would look as if all were well.
func OpenStore(ctx context.Context, c *config.Config, clusters ...planner.Cluster) (*planner.Planner, error) {
	location, err := c.StoreLocation()
	if err != nil {
		return nil, err
	}
	if err := planner.FindStore(ctx, location); err != nil {
		return nil, err
	}
	return planner.New(ctx, c.Config, location, clusters...)
}
