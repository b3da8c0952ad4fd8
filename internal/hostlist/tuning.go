package hostlist

// The limits on a host list are far above any real cluster. They keep a typing error from exhausting memory.
const (
	// MaxNames is the most names that Expand returns.
	MaxNames = 1 << 18
	// maxNameBytes is the longest name that Expand returns. It is the limit of a name in the DNS.
	maxNameBytes = 255
)

// numberBits is the size of the largest number in a range. It leaves room for sums in a 64-bit int.
const numberBits = 60
