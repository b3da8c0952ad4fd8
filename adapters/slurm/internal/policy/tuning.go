package policy

import "time"

// SwitchMinutes is the time limit of the dead-man switch, in minutes. A QOS or a partition must allow a job of
// this length for the switch to run there.
const SwitchMinutes = 10

// maxHandOver is how long after a victim's end the job that preempted it may start. The victim's nodes are free
// only once its processes are killed and its epilog has run.
const maxHandOver = 5 * time.Minute
