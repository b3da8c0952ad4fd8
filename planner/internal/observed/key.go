// Package observed answers simple questions about a job as its cluster reported it: a [model.Observed]. key.go has the map
// keys for jobs, runs and levers; job.go has sizes, limits and queue positions.
package observed

import (
	"dayahead/model"
)

// Key is a job's identity in a form that can key a map. A scheduler may use an ID again, but not with the same submit time.
type Key struct {
	Cluster, ID string
	// Submitted is in seconds since 1970.
	Submitted int64
}

// KeyOf returns the key of a job.
func KeyOf(id model.JobID) Key { return Key{id.Cluster, id.ID, id.Submitted.Unix()} }

// Run is a map key for one run of a job. A job that was requeued has a different Run for each start.
type Run struct {
	job     Key
	started int64
}

// RunOf returns the key of a job's present or last run.
func RunOf(o *model.Observed) Run { return Run{KeyOf(o.ID), o.Started.Unix()} }

// Lever is one kind of action on one job, such as the priority of job 17.
type Lever struct {
	Job  Key
	Kind model.ActionKind
}

// LeverOf returns the key of a job's lever.
func LeverOf(id model.JobID, kind model.ActionKind) Lever { return Lever{KeyOf(id), kind} }

// SameJobElsewhere reports whether two keys name one job at two clusters of a federation. A job that was sent to another
// cluster is listed there while it runs, and at its origin while it waits. The caller must know that the job is federated,
// since other clusters use the same IDs for different jobs.
func (k Key) SameJobElsewhere(other Key) bool {
	return k.Cluster != other.Cluster && k.ID == other.ID && k.Submitted == other.Submitted
}
