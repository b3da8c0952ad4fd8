package fleet

import "math"

const (
	// maxGPUsPerResource caps a count of GPUs that is read from an object, so that sums and products do not overflow.
	maxGPUsPerResource = 1 << 20

	// noLimit stands for a borrowing or lending limit that is not set. It is also the largest quota.
	noLimit = math.MaxInt32

	// maxResources is how many kinds of resource, beside GPUs, a snapshot may count.
	maxResources = 64

	bytesPerMB = 1 << 20
)
