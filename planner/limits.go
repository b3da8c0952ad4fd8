package planner

import "dayahead/model"

// Limits are what no plan may exceed.
type Limits struct {
	// RentPerDay caps the rent for the runs that begin in any 24 hours. Nil is no cap.
	RentPerDay *float64 `json:"rent_per_day,omitzero" yaml:"rent_per_day,omitempty"`
	// PausedGPUsPerHour caps the GPUs of the jobs that are paused in any hour. Nil is no cap.
	PausedGPUsPerHour *int `json:"paused_gpus_per_hour,omitzero" yaml:"paused_gpus_per_hour,omitempty"`
	// Protection is how long after each start no job is paused.
	Protection model.Duration `json:"protection,omitzero" yaml:"protection,omitempty"`
}
