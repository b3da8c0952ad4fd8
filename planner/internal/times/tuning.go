package times

import "time"

// maxClockJump is how far the machine's clock may be set during a cycle or tick. Small corrections, as by NTP, are harmless.
const maxClockJump = time.Minute
