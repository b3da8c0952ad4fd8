package fleet

import "math"

const (
	// maxGPUsPerResource caps a count of GPUs that is read from an object, so that sums and products do not overflow.
	maxGPUsPerResource = 1 << 20

	// noLimit stands for a borrowing or lending limit that is not set. It is also the largest quota, in GPUs.
	noLimit = math.MaxInt32

	// epsilon, a fraction of a node or of a GPU, keeps a rounding error from costing a pod or adding a GPU.
	epsilon = 1e-9
)
