package adapter

import "time"

// HungAfter is how long a call must take before its failure means that the cluster does not answer. A refusal comes sooner.
const HungAfter = 3 * time.Second
