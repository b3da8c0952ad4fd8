//go:build e2e

package slurmlab

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// drifting matches the fields that Slurm changes by itself while no job starts or ends.
var drifting = regexp.MustCompile(`\b(RunTime|LastSchedEval|Scheduler|SchedNodeList|CPULoad|FreeMem|LastBusyTime|BootTime)=\S*|\+PLANNED`)

// forecast matches what the scheduler revises for a waiting job.
var forecast = regexp.MustCompile(`\b(StartTime|EndTime|Reason|Priority)=\S*`)

// Settings returns what scontrol shows of the jobs that have not ended, the nodes, the partitions and
// the reservations, a line each, without what changes by itself. A write to any of them changes it.
func (l *Lab) Settings(t *testing.T) []string {
	t.Helper()
	var lines []string
	for line := range strings.Lines(l.Run(t, Root, `for kind in jobs nodes partitions reservations; do scontrol --all --oneliner show $kind; done`)) {
		if strings.Contains(line, "JobState=PENDING") {
			line = forecast.ReplaceAllStringFunc(line, func(field string) string {
				if field == "Priority=0" { // a hold
					return field
				}
				return ""
			})
		}
		if !endedJob.MatchString(line) {
			lines = append(lines, strings.Join(strings.Fields(drifting.ReplaceAllString(line, "")), " "))
		}
	}
	return lines
}

var endedJob = regexp.MustCompile(`JobState=(COMPLETED|CANCELLED|FAILED|TIMEOUT)`)

// Calls counts the remote procedure calls that slurmctld has had, by their type.
type Calls map[string]int

var callCount = regexp.MustCompile(`(?m)^\s+([A-Z][A-Z_]+)\s+\(\s*\d+\) count:(\d+)\s+ave_time`)

// Calls returns the counts of sdiag.
func (l *Lab) Calls(t *testing.T) Calls {
	t.Helper()
	calls := Calls{}
	for _, match := range callCount.FindAllStringSubmatch(l.Run(t, Root, "sdiag"), -1) {
		calls[match[1]], _ = strconv.Atoi(match[2]) // it is all digits
	}
	require.NotEmpty(t, calls, "sdiag lists no calls")
	return calls
}

// harmless are the calls that only ask, and those that Slurm's own daemons make on an idle cluster.
var harmless = []string{
	"REQUEST_PING", "REQUEST_BUILD_INFO", "REQUEST_FED_INFO", "REQUEST_STATS_INFO", "REQUEST_TOPO_INFO", "REQUEST_JOB_INFO", "REQUEST_PRIORITY_FACTORS",
	"REQUEST_JOB_INFO_SINGLE", "REQUEST_JOB_USER_INFO", "REQUEST_NODE_INFO", "REQUEST_PARTITION_INFO", "REQUEST_RESERVATION_INFO",
	"MESSAGE_NODE_REGISTRATION_STATUS", "ACCOUNTING_REGISTER_CTLD",
}

// WritesSince returns the types of call made since an earlier count, but for those known to be harmless.
func (c Calls) WritesSince(earlier Calls) []string {
	var writes []string
	for name, count := range c {
		if count > earlier[name] && !slices.Contains(harmless, name) {
			writes = append(writes, name)
		}
	}
	slices.Sort(writes)
	return writes
}
