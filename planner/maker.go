package planner

import (
	"errors"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/forecast"
	"dayahead/planner/internal/naming"
	"dayahead/planner/internal/snapshot"
	"dayahead/planner/internal/teams"
	"dayahead/planner/internal/tracking"
)

// Maker turns states into a snapshot, or one job at a time. It needs no store, and is not safe for concurrent use.
type Maker struct{ drafts *draft.Maker }

// Forecast is what has been learned of run times, and of the teams' use. The zero value knows nothing.
// It and its makers are not safe for concurrent use.
type Forecast struct {
	runTimes forecast.Model
	books    budget.Books
}

// NewMaker indexes the clusters' states as they were at now. Its jobs run to their limits;
// [Forecast.NewMaker] gives one that goes by history.
func NewMaker(config Config, now time.Time, states ...model.State) (*Maker, error) {
	return newMaker(&config, now, states, new(Forecast))
}

// NewMaker learns from the states' ended and running jobs, as a cycle does, and returns a maker that
// goes by all that the forecast has learned. A job that is shown again counts once.
func (f *Forecast) NewMaker(config Config, now time.Time, states ...model.State) (*Maker, error) {
	m, err := newMaker(&config, now, states, f)
	if err == nil {
		tracking.Learn(&f.runTimes, m.drafts.Fleet, nil)
	}
	return m, err
}

// newMaker checks the configuration and the states, and counts the states' jobs in the forecast's books.
func newMaker(config *Config, now time.Time, states []model.State, known *Forecast) (*Maker, error) {
	names, ended := make([]string, len(states)), map[string][]model.Observed{}
	for i := range states {
		names[i] = states[i].Cluster
		ended[names[i]] = nil // Each state has its ended jobs itself.
	}
	if err := errors.Join(config.Validate(), naming.CheckClusters(names)); err != nil {
		return nil, err
	}
	f, err := fleet.New(config, fleet.Read{At: now, Configured: len(states), States: states})
	if err != nil {
		return nil, err
	}
	teams.Record(&known.books, &config.Sharing, f, ended)
	facts := tracking.Facts{Forecast: &known.runTimes, Books: &known.books}
	return &Maker{draft.NewMaker(draft.Inputs{Config: config, Fleet: f, Facts: facts})}, nil
}

// Job returns a waiting or running job as a snapshot at now would have it, but for Tier and Planned.
// The job need not be in the maker's states. An error says why it would be left alone.
func (m *Maker) Job(now time.Time, o model.Observed) (model.Job, error) { return m.drafts.Job(now, o) }

// Snapshot returns a valid snapshot, and warnings about tags, GPU types and the configuration.
// Under budgets, the maker's [Forecast] remembers which jobs the snapshot charges.
func (m *Maker) Snapshot() (model.Snapshot, []string) {
	built := snapshot.Build(m.drafts.Inputs, nil)
	built.Charges.Record(m.drafts.Facts.Books)
	return *built.Snapshot, built.Warnings
}
