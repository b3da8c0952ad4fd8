package adapter

import "time"

// Hangs is how long a call must take before its failure means that the cluster does not answer. A refusal comes sooner.
const Hangs = 3 * time.Second
