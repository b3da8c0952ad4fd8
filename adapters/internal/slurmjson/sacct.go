// Package slurmjson decodes the parts of Slurm's JSON that both the reader of a cluster and the reader of
// histories need, in every version from 21.08 to 26.05: a job from accounting, [SacctJob], and the values whose
// shape differs between versions, [Number], [Words] and [TRES].
package slurmjson

import "encoding/json"

// SacctJob is one run of a job, from "sacct --json" or slurmrestd's /slurmdb/*/jobs.
//
// A reader embeds SacctJob in a struct with the further top-level fields that it needs. That way a field of an
// unknown shape fails only the reader that uses it. For the same reason, three nested fields that the
// reader of histories does not use are left undecoded.
type SacctJob struct {
	JobID Number `json:"job_id"`
	// Array.JobID is 0 unless the job belongs to an array. TaskID is the index of a single task. Task is undecoded,
	// and holds a string with the indices that still wait.
	Array struct {
		JobID  Number `json:"job_id"`
		TaskID Number `json:"task_id"`
		Task   json.RawMessage
	}
	// Het.JobID is 0 unless the job is a component of a heterogeneous job. Offset numbers the components.
	Het struct {
		JobID  Number `json:"job_id"`
		Offset Number `json:"job_offset"`
	}
	Cluster, Name, User, Account string

	Comment   Comment
	NodeCount Number `json:"allocation_nodes"`
	// State.Reason is undecoded, and holds a string that says why the job waited.
	State struct {
		Current State
		Reason  json.RawMessage
	}
	// Time has seconds since 1970, but Elapsed is a length in seconds and Limit one in minutes. Eligible is
	// undecoded, and holds a Number.
	Time struct {
		Submission, Start, End, Elapsed, Limit Number
		Eligible                               json.RawMessage
	}
	// TRES is nil if the JSON lacks it.
	TRES *JobTRES
}

// JobTRES is what a job was given and what it asked for, over all its nodes.
type JobTRES struct{ Allocated, Requested TRES }

// State is a string up to 23.02, and later a list of the base state and its flags. IsList is set for the latter.
type State struct {
	Words
	IsList bool
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *State) UnmarshalJSON(data []byte) error {
	s.IsList = data[0] == '['
	return s.Words.UnmarshalJSON(data)
}

// Comment is the comment of the job's owner. Accounting writes it as {"job": "..."}. The plain string that
// squeue writes is read too, so that a reader can report "not from accounting" and not a decoding error.
type Comment string

// UnmarshalJSON implements json.Unmarshaler.
func (c *Comment) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(c))
	}
	// The struct's only field points at c, so the value of "job" is decoded into c.
	return json.Unmarshal(data, &struct{ Job *string }{(*string)(c)})
}
