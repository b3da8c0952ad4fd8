package slurm

import (
	"context"
	"fmt"
	"slices"

	"dayahead/adapters/internal/notation"
	"dayahead/model/input"
)

// errNoRacks returns the cause for a warning: the topology file can be read, but gives no node a rack.
func errNoRacks(path string) error {
	return fmt.Errorf("%s puts no node under a switch or in a block", path)
}

// readTopologies reads a topology file. An empty path, or a file with no racks, gives nil.
func readTopologies(path string) ([]notation.Topology, error) {
	if path == "" {
		return nil, nil
	}
	data, err := input.ReadFile(path, maxTopologyBytes)
	if err != nil {
		return nil, err
	}
	topologies, err := notation.ParseTopologies(string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !slices.ContainsFunc(topologies, func(t notation.Topology) bool { return len(t.Racks) > 0 }) {
		return nil, nil
	}
	return topologies, nil
}

// hasBlocks reports whether one of the topologies is of blocks.
func hasBlocks(topologies []notation.Topology) bool {
	return slices.ContainsFunc(topologies, func(t notation.Topology) bool { return t.Kind == notation.Blocks })
}

// readRacks reads the topologies from the file, or from Slurm if file is empty. Only a file that cannot be read
// is an error. Any other failure is kept in errTopology, and each pool then counts as one rack.
func (got *reading) readRacks(ctx context.Context, src source, file string) (err error) {
	if file == "" {
		got.input.Topologies, got.errTopology = src.topologies(ctx, got.input.Partitions)
		return nil
	}
	if got.input.Topologies, err = readTopologies(file); err != nil {
		return fmt.Errorf("topology: %w", err)
	}
	if got.input.Topologies == nil {
		got.errTopology = errNoRacks(file)
	}
	return nil
}

func oneRackWarning(cause error) string { return "each pool counts as one rack: " + cause.Error() }
