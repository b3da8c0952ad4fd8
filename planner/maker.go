package planner

import (
	"errors"
	"time"

	"dayahead/model"
)

// Maker turns states into a snapshot, or one job at a time. It needs no store, and is not safe for concurrent use.
type Maker struct{ leftOut []model.LeftAlone }

// NewMaker indexes the clusters' states as they were at now.
func NewMaker(config Config, now time.Time, states ...model.State) (*Maker, error) {
	return newMaker(config, now, nil, states, nil)
}

func newMaker(Config, time.Time, []string, []model.State, []model.LeftAlone) (*Maker, error) {
	return nil, errors.New("making snapshots is not built yet")
}

// Snapshot returns a valid snapshot, and warnings about tags, GPU types and the configuration.
func (m *Maker) Snapshot() (model.Snapshot, []string) { return model.Snapshot{}, nil }

// Job returns a waiting or running job as a snapshot at now would have it, but for Tier and Planned.
// The job need not be in the maker's states. An error says why it would be left alone.
func (m *Maker) Job(now time.Time, o model.Observed) (model.Job, error) { return model.Job{}, nil }

// Validate returns an error that names the key and the cause of each fault.
func (c *Config) Validate() error { return c.Policy.Validate() }
