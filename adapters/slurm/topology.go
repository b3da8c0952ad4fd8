package slurm

import (
	"context"
	"fmt"

	"dayahead/adapters/internal/notation"
	"dayahead/model/input"
)

// errNoRacks returns the cause for a warning: the topology file can be read, but gives no node a rack.
func errNoRacks(path string) error {
	return fmt.Errorf("%s puts no node under a switch or in a block", path)
}

// readTopology reads a topology file. An empty path gives an empty topology.
func readTopology(path string) (notation.Topology, error) {
	if path == "" {
		return notation.Topology{}, nil
	}
	data, err := input.ReadFile(path, maxTopologyBytes)
	if err != nil {
		return notation.Topology{}, err
	}
	topology, err := notation.ParseTopology(string(data))
	if err != nil {
		return notation.Topology{}, fmt.Errorf("%s: %w", path, err)
	}
	return topology, nil
}

// readRacks reads the topology from the file, or from Slurm if file is empty. Only a file that cannot be read
// is an error. Any other failure is kept in errTopology, and each pool then counts as one rack.
func (got *reading) readRacks(ctx context.Context, src source, file string) (err error) {
	if file == "" {
		got.input.Topology, got.errTopology = src.topology(ctx)
		return nil
	}
	if got.input.Topology, err = readTopology(file); err != nil {
		return fmt.Errorf("topology: %w", err)
	}
	if len(got.input.Topology.Rack) == 0 {
		got.errTopology = errNoRacks(file)
	}
	return nil
}

func oneRackWarning(cause error) string { return "each pool counts as one rack: " + cause.Error() }
