package skew

import "time"

// maxSkew is how far the two clocks may differ. It is small beside a slot of the plan, and far more than NTP
// leaves.
const maxSkew = time.Minute
