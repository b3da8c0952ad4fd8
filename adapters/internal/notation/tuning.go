package notation

import "dayahead/internal/hostlist"

// These limits are far above any real cluster. They keep odd input from exhausting memory or the stack.
const (
	// maxConstraintBytes is the longest feature expression, without its white space.
	maxConstraintBytes = 64 << 10
	// maxConstraintDepth is how deeply a feature expression may nest parentheses, brackets and negations.
	maxConstraintDepth = 32
	// maxTopologyNames is the most names in all host lists of a topology together. It leaves room for scontrol,
	// which lists a node again at each level of switches.
	maxTopologyNames = 4 * hostlist.MaxNames
	// maxSwitchLevels is the most switches above a leaf switch. More are taken to be a loop.
	maxSwitchLevels = 100
	// maxYAMLBytes is the largest topology.yaml.
	maxYAMLBytes = 1 << 20
	// countLimit is what a resource's count must stay below, so that sums of counts cannot overflow.
	countLimit = 1 << 40
	// MaxAmount bounds the count of any other GRES, which may be in bytes, and each sum of such counts.
	MaxAmount = 1 << 53
)
