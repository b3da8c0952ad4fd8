package main

import "time"

// The commands that ask a sidecar.
const (
	// askTimeout is how long a person's question may take. A what-if runs a search, which takes seconds.
	askTimeout = time.Minute
	// reportTimeout covers the three requests of dayahead report.
	reportTimeout = 2 * askTimeout
	// hitRateTimeout is how long dayahead why waits for its optional last line, on how often forecast starts came true.
	hitRateTimeout = 2 * time.Second
	// defaultReportDays and defaultReportJobs keep a report to about a screen for each table.
	defaultReportDays = 14
	defaultReportJobs = 20
	// maxReportJobs is the most runs that the sidecar lists in one answer.
	maxReportJobs = 1000
)

// dayahead advice approve.
const (
	// defaultApprovalWait is how long the command waits for the sidecar to carry the advice out.
	defaultApprovalWait = time.Minute
	// approvalPollInterval is how often it looks at the store meanwhile.
	approvalPollInterval = 100 * time.Millisecond
)

// dayahead demo. A speed is in simulated seconds for each real second.
const (
	demoSpeed = 60
	// demoAdvisorSpeed leaves a person time to read advice before it expires.
	demoAdvisorSpeed = 10
	maxDemoSpeed     = 3600
)

// dayahead plan.
const (
	// defaultSearchTime is the same as the default of solve_time in the configuration.
	defaultSearchTime = 12 * time.Second
	// finishTimePerJob is about what explaining, checking and printing a plan takes for each job. The search ends that much
	// before --time is up: 0.3 seconds for 10,000 jobs.
	finishTimePerJob = 30 * time.Microsecond
	// maxThreads is the same limit as on threads in the configuration.
	maxThreads = 1024
)

// dayahead simulate.
const (
	// defaultReplaySearchTime is the search in each cycle. It is short, since a simulated day has 48 cycles.
	defaultReplaySearchTime = 500 * time.Millisecond
	// fiveSitesDays and budgetsDays are the default lengths of the built-in scenarios.
	fiveSitesDays = 5
	budgetsDays   = 28
	// maxScenarioDays bounds the jobs that a scenario generates, which are all held in memory.
	maxScenarioDays = 366
)

// dayahead submit.
const (
	// chooseTimeout is how long the choice of a cluster may take, so that plain sbatch begins within two seconds.
	chooseTimeout = 1800 * time.Millisecond
	// trialWaitDelay is how long a killed sbatch --test-only may keep its output open.
	trialWaitDelay = 50 * time.Millisecond
	// maxScriptBytes is four times the size of script that Slurm takes by default.
	maxScriptBytes = 16 << 20
)

// historyGCPercent is how far the heap of the history command may grow beyond what is in use, where Go's default is 100.
// A history's blocks hold no pointers, so collecting more often costs little.
const historyGCPercent = 25
