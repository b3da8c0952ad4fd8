package planner

import (
	"errors"
	"time"

	"dayahead/internal/forecast"
	"dayahead/model"
	"dayahead/planner/internal/budget"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/naming"
	"dayahead/planner/internal/snapshot"
	"dayahead/planner/internal/teams"
	"dayahead/planner/internal/tracking"
)

// Maker turns states into a snapshot, or a single job into the form that a snapshot has it in.
// It needs no store, and is not safe for concurrent use.
type Maker struct{ drafts *draft.Maker }

// Forecast is what has been learned of run times, and of the teams' use. The zero value knows nothing.
// It and its makers are not safe for concurrent use.
type Forecast struct {
	runTimes forecast.Model
	books    budget.Books
}

// NewMaker indexes the clusters' states as they were at now. The maker assumes that every job runs for its whole time limit;
// [Forecast.NewMaker] gives one that forecasts run times from past jobs.
func NewMaker(config Config, now time.Time, states ...model.State) (*Maker, error) {
	return newMaker(&config, now, states, new(Forecast))
}

// NewMaker learns from the states' ended and running jobs, as a cycle does, and returns a maker that
// goes by all that the forecast has learned. A job that several calls pass in is learned once.
func (f *Forecast) NewMaker(config Config, now time.Time, states ...model.State) (*Maker, error) {
	m, err := newMaker(&config, now, states, f)
	if err == nil {
		// nil: there are no past jobs beside those in the states.
		tracking.Learn(&f.runTimes, m.drafts.Fleet, nil)
	}
	return m, err
}

// newMaker checks the configuration and the states, and counts the states' jobs in the forecast's books.
func newMaker(config *Config, now time.Time, states []model.State, learned *Forecast) (*Maker, error) {
	names, ended := make([]string, len(states)), map[string][]model.Observed{}
	for i := range states {
		names[i] = states[i].Cluster
		ended[names[i]] = nil // An entry says that ended jobs were read. It is empty, since they are in the state.
	}
	if err := errors.Join(config.Validate(), naming.CheckClusters(names)); err != nil {
		return nil, err
	}
	f, err := fleet.New(config, fleet.Read{At: now, Configured: len(states), States: states})
	if err != nil {
		return nil, err
	}
	teams.Record(&learned.books, &config.Sharing, f, ended)
	facts := tracking.Facts{Forecast: &learned.runTimes, Books: &learned.books}
	return &Maker{draft.NewMaker(draft.Inputs{Config: config, Fleet: f, Facts: facts})}, nil
}

// Job returns a waiting or running job as a snapshot at now would have it, except that Tier and Planned are not filled in.
// The job need not be in the maker's states. An error says why it would be left alone.
func (m *Maker) Job(now time.Time, o model.Observed) (model.Job, error) { return m.drafts.Job(now, o) }

// Snapshot returns a valid snapshot, and warnings about tags, GPU types and the configuration.
// Under budgets, the maker's [Forecast] remembers which jobs the snapshot charges.
func (m *Maker) Snapshot() (model.Snapshot, []string) {
	built := snapshot.Build(m.drafts.Inputs, nil /* no previous snapshot */)
	built.Charges.Record(m.drafts.Facts.Books)
	return *built.Snapshot, built.Warnings
}
