package slurm

import "time"

// Reading.
const (
	// defaultTimeout bounds a command or a request, unless Options.Timeout is set. A long queue is slow to list.
	defaultTimeout = 2 * time.Minute
	// toolWaitDelay is how long to wait for a tool's pipes to close once the tool has ended or was killed.
	toolWaitDelay = time.Second
	// maxTopologyBytes is the largest topology file.
	maxTopologyBytes = 16 << 20
	// layoutMaxAge is how long a write may go by the nodes, partitions and policy of the last read before it reads
	// them anew.
	layoutMaxAge = 10 * time.Minute
	// preemptionLookBack is how far back a read looks for preemptions, for the planner's watch for harm.
	preemptionLookBack = 10 * time.Minute
	// checkLookBack is how far back Reader.Check asks for ended jobs. It only has to show that accounting answers.
	checkLookBack = time.Hour
	// maxSegmentJobs is the most waiting gangs whose command line one read asks accounting for.
	maxSegmentJobs = 1000
	// maxUseJobs is the most ended jobs whose use of GPUs one read asks for, which bounds the load on slurmdbd.
	maxUseJobs = 5000
	// useJobsPerCall is how many of those jobs one command line or URL names.
	useJobsPerCall = 250
)

// maxAnswerBytes is the largest output of a tool, reply of slurmrestd or saved file. A job takes some 10 kB of
// JSON. It is a variable so that tests can lower it.
var maxAnswerBytes int64 = 2 << 30

// Writing.
const (
	// requeueSettleTime is how long after a requeue a job's start time is left as it is. A job that starts again
	// within the same second fails, since its node mistakes the new run's credential for that of the old run, which
	// is revoked.
	requeueSettleTime = 3 * time.Second
	// defaultRequeueDelaySeconds is how long Slurm keeps a requeued job from starting, unless its settings say
	// otherwise.
	defaultRequeueDelaySeconds = 120
	// requeueDelayMarginSeconds is added to that delay. A start time within the sum is taken to be Slurm's own wait,
	// and not a hold.
	requeueDelayMarginSeconds = 2
	// hiddenWriteMaxAge is how long the writer remembers a write that Slurm does not show, such as a signal.
	hiddenWriteMaxAge = time.Hour
	// firstRetryWait is the wait before a write is read back a second time. The wait doubles until it would exceed
	// maxRetryWait, which comes to about 6 seconds in all: time for a federation to pass the write on.
	firstRetryWait = 100 * time.Millisecond
	maxRetryWait   = 4 * time.Second
	// maxSwitches is the most dead-man switches in the queue at once, so that they cannot pile up if cancelling
	// fails.
	maxSwitches = 3
	// clockCheckInterval is how long the writer trusts a check that found the clocks to agree.
	clockCheckInterval = time.Minute
	// clockRecheckWait is the wait before a clock that seems wrong is read again. Slurm shows whole seconds.
	clockRecheckWait = time.Second
)
