package cycle

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
)

// FindingKind is a way in which a job asks for or holds more than it uses.
type FindingKind string

// The kinds of finding.
const (
	OverRequested FindingKind = "over_requested_limit"
	IdleGPUs      FindingKind = "idle_gpus"
	PartlyRunning FindingKind = "partly_running"
)

// Finding is something that a job's owner may want to look at. Dayahead takes no action on it.
type Finding struct {
	Kind FindingKind `json:"kind"`
	Text string      `json:"text"`
	// At is the time of the observation.
	At time.Time `json:"at"`
}

// interrupted are the statuses of a run that failed or was cancelled, so that its length says nothing of the time that its work needs.
// observed.CutShort has further such statuses, as for a preemption.
var interrupted = []string{"CANCELLED", "FAILED", "OUT_OF_MEMORY", "DEADLINE", "Failed"}

// farAbove reports whether a time limit is far above what a job needs. A limit of 5 hours is far above a need of 1 hour.
// A limit of 50 minutes is not far above a need of 5 minutes, since it is less than an hour too long.
func farAbove(limit model.Duration, needed time.Duration) bool {
	return time.Duration(limit)/overRequestFactor > needed && time.Duration(limit)-needed >= minOverRequest
}

// findings returns what a job's latest run shows: a limit far too high, members of a gang that do not run, or idle GPUs.
func (u *JobUsage) findings(o *model.Observed) []Finding {
	found := []Finding{}
	allocated := u.Allocated
	if allocated == nil {
		return found
	}
	add := func(kind FindingKind, at time.Time, format string, args ...any) {
		found = append(found, Finding{kind, fmt.Sprintf(format, args...), at})
	}
	ran := allocated.Until.Sub(allocated.From)
	wholeRun := o.Phase == model.PhaseEnded && o.Restarts == 0 && !slices.Contains(observed.CutShort, o.Status) && !slices.Contains(interrupted, o.Status)
	if wholeRun && farAbove(u.Requested.Limit, ran) {
		add(OverRequested, allocated.Until, "it ended after %s of a time limit of %s", roughly(ran), u.Requested.Limit)
	}
	membersMissing := o.Phase == model.PhaseRunning && o.MissingGPUs > 0 && ran >= gangStartupTime
	if membersMissing {
		add(PartlyRunning, allocated.Until, "%d of its %d GPUs belong to members of its gang that do not run", o.MissingGPUs, max(allocated.GPUs, u.Requested.GPUs))
	}
	if u.Used == nil || u.Used.Idle == nil {
		return found
	}
	idle := u.Used.Idle
	add(IdleGPUs, u.Used.Until, "%d of its %d GPUs did nothing for at least %s", idle.GPUs, allocated.GPUs, roughly(time.Duration(idle.For)))
	if n := len(idle.Nodes); n > 0 && !membersMissing {
		names := strings.Join(idle.Nodes[:min(n, maxNamedNodes)], ", ")
		if n > maxNamedNodes {
			names += fmt.Sprintf(" and %d more", n-maxNamedNodes)
		}
		add(PartlyRunning, u.Used.Until, "it did nothing on %s while it worked on its other nodes", names)
	}
	return found
}

// forecastFindings compares a waiting job's time limit with its longest likely run time on the slowest GPUs that it may use.
// A job without history gets no finding, since its forecast is its limit.
func (u *JobUsage) forecastFindings(s *model.Snapshot, job *model.Job) []Finding {
	if job.Running != nil || job.Resuming || job.Spread == nil {
		return nil
	}
	slowest := 1.0
	for name, gpu := range s.GPUTypes {
		if job.GPUTypes == nil || slices.Contains(job.GPUTypes, name) {
			slowest = min(slowest, gpu.Speed)
		}
	}
	needed := times.Scale(time.Duration(job.Spread.Most), 1/slowest)
	if !farAbove(u.Requested.Limit, needed) || needed >= time.Duration(s.Policy.Horizon) {
		return nil
	}
	text := fmt.Sprintf("its time limit is %s, and nine in ten jobs like it end within %s", u.Requested.Limit, roughly(needed))
	return []Finding{{OverRequested, text, s.Now}}
}

// roughly rounds a duration to minutes, or to seconds if it is under a minute.
func roughly(d time.Duration) model.Duration {
	if d < time.Minute {
		return model.Duration(d.Round(time.Second))
	}
	return model.Duration(d.Round(time.Minute))
}
