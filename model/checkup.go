package model

// Checkup is the outcome of one of the checks that "dayahead doctor" runs on a cluster or on Dayahead itself.
type Checkup struct {
	// Name is the subject, such as "version" or "topology".
	Name    string `json:"name"`
	Verdict Health `json:"verdict"`
	Detail  string `json:"detail"`
	// Remedy is the way out, unless the check passed.
	Remedy string `json:"remedy,omitzero"`
}

// Health is the verdict of a Checkup.
type Health string

// The verdicts.
const (
	HealthOK Health = "ok"
	// HealthWarning means that the cluster can be planned, but less well.
	HealthWarning Health = "warning"
	// HealthFailed means that it cannot be planned.
	HealthFailed Health = "failed"
)
