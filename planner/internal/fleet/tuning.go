package fleet

// defaultCopyRate is the speed of copies into a site for which neither the configuration nor the cluster gives one.
// It is in gigabytes an hour, and equals 10 Gbit/s.
const defaultCopyRate = 4500

// Limits on blocks, which docs/formats.md states. Each node of each block takes the planner about 100 bytes.
const (
	// maxObservedBlocks bounds the blocks of one cluster. maxBeginnings bounds those of the configuration, and admits
	// one in each minute of two weeks, which is the most slots that a plan may have.
	maxObservedBlocks = 100_000
	maxBeginnings     = 25_000
	// maxBlockedNodes bounds the nodes of either, with a node counted once for each of its blocks.
	maxBlockedNodes = 5_000_000
)
