package config

import "time"

const (
	// maxFileBytes bounds the configuration, and a file of certificates that it names. Real ones have a few kilobytes.
	maxFileBytes = 1 << 20
	// maxAliases is how many YAML aliases a file may follow. It ends a loop through an anchor whose name is used twice.
	maxAliases = 10_000
	// maxDepth is how many levels of the file are looked at. The deepest key, a worker's context, is on level 6.
	maxDepth = 12
	// maxOfferNodes and maxOfferGPUsPerNode bound a Kueue offer. Both are far above real use, and catch a slip.
	maxOfferNodes       = 10_000
	maxOfferGPUsPerNode = 1000

	// maxShownFaults is how many faults an error spells out, which keeps it to one screen.
	maxShownFaults = 10
	// maxQuotedBytes is the longest value that a message repeats. A longer one may be a secret.
	maxQuotedBytes = 40
	// maxTypos is by how many letters an unknown key may differ from the known key that is suggested for it.
	maxTypos = 2

	// idleConnectionTimeout is how long an unused HTTPS connection to a server with its own ca_file is kept.
	idleConnectionTimeout = time.Minute
)
