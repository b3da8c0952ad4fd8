package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/config"
	"dayahead/planner"
)

// storeLocation returns that of the configuration, which need name no cluster.
func storeLocation(cmd *cobra.Command) (string, error) {
	c, err := config.Load(configPath(cmd))
	if err != nil {
		return "", err
	}
	return c.StoreLocation()
}

// openPlanner creates the store if there is none.
func openPlanner(ctx context.Context, c *config.Config, clusters ...planner.Cluster) (*planner.Planner, error) {
	location, err := c.StoreLocation()
	if err != nil {
		return nil, err
	}
	return planner.New(ctx, c.Config, location, clusters...)
}

// openStored opens the store of a sidecar. It creates none, since a new one would say that all is well.
func openStored(ctx context.Context, c *config.Config, clusters ...planner.Cluster) (*planner.Planner, error) {
	location, err := c.StoreLocation()
	if err != nil {
		return nil, err
	}
	if err := planner.FindStore(ctx, location); err != nil {
		return nil, err
	}
	return planner.New(ctx, c.Config, location, clusters...)
}

func withStore(work func(*cobra.Command, *planner.Planner, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := config.Load(configPath(cmd))
		if err != nil {
			return err
		}
		p, err := openStored(cmd.Context(), &c)
		if err != nil {
			return err
		}
		return errors.Join(work(cmd, p, args), p.Close())
	}
}
