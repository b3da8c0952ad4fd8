package explain

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/snapshot"
)

// edit applies a question's changes to the states of a cycle, as if the clusters had reported them.
type edit struct {
	cycle askedCycle
	// inputs is what the cycle's snapshot was made from, with the changes that no state can express.
	inputs draft.Inputs
	// states are shallow copies of the cycle's. So an edit must copy a slice or a map before it changes it.
	states []model.State

	// lost marks the jobs that ran on a lost node, and newJob names the job that was submitted, as the snapshot does.
	lost   map[string]bool
	newJob string
	// warnings are about the new job.
	warnings []string
}

func newEdit(c *cycle.Cycle, in draft.Inputs) *edit {
	return &edit{cycle: askedCycle{c}, inputs: in, states: slices.Clone(c.States), lost: map[string]bool{}}
}

// repeatOnLastRead makes the same changes to the clusters as they were last read. A new job's start is forecast from
// that, since the cycle's own read may be half an hour old. It returns e if there is no new job or no newer read.
func (e *edit) repeatOnLastRead(b Basis, q Question) (*edit, error) {
	if q.Submit == nil || q.Submit.Direct || !b.LastRead.At.After(b.Cycle.At) {
		return e, nil
	}
	later := *b.Cycle
	later.At = b.LastRead.At
	repeated := newEdit(&later, b.Inputs)
	for _, state := range b.LastRead.States {
		if i := slices.IndexFunc(repeated.states, func(s model.State) bool { return s.Cluster == state.Cluster }); i >= 0 {
			repeated.states[i] = state
		}
	}
	b.Inputs.Facts.Reading.Lock()
	defer b.Inputs.Facts.Reading.Unlock()
	return repeated, repeated.apply(q)
}

// snapshots makes one snapshot without the changes and one with them. An error says what is wrong with the question.
func (e *edit) snapshots(q Question) (base, changed *snapshot.Result, err error) {
	if q.Submit == nil && len(q.LoseRacks)+len(q.LoseNodes)+len(q.AddRacks)+len(q.Deadlines) == 0 {
		return nil, nil, errors.New("it changes nothing; submit a job, lose racks or nodes, add racks or move a deadline")
	}
	// This read lock keeps the planner from changing the forecast and the books meanwhile.
	e.inputs.Facts.Reading.Lock()
	defer e.inputs.Facts.Reading.Unlock()
	base = snapshot.Build(e.inputs, e.cycle.Snapshot)
	if err := e.apply(q); err != nil {
		return nil, nil, err
	}
	if e.inputs.Fleet, err = e.editedFleet(); err != nil {
		return nil, nil, err
	}
	built := snapshot.Build(e.inputs, e.cycle.Snapshot)
	if q.Submit != nil {
		if err := e.finishNewJob(built, q.Submit); err != nil {
			return nil, nil, err
		}
	}
	return base, built, built.Snapshot.Validate()
}

func (e *edit) apply(q Question) error {
	faults := []error{e.lose(q.LoseRacks, q.LoseNodes)}
	for _, id := range slices.Sorted(maps.Keys(q.Deadlines)) {
		faults = append(faults, e.moveDeadline(id, q.Deadlines[id]))
	}
	for _, pool := range slices.Sorted(maps.Keys(q.AddRacks)) {
		faults = append(faults, e.addRacks(pool, q.AddRacks[pool]))
	}
	if q.Submit != nil {
		faults = append(faults, e.submit(q.Submit))
	}
	return errors.Join(faults...)
}

// editedFleet returns the fleet of the states as they are edited so far.
func (e *edit) editedFleet() (*fleet.Fleet, error) {
	return fleet.New(e.inputs.Config, ReadOf(e.cycle.Cycle, e.states))
}

// ReadOf returns a cycle's read, with other states in the place of its own.
func ReadOf(c *cycle.Cycle, states []model.State) fleet.Read {
	read := fleet.Read{At: c.At, Configured: len(c.Clusters), States: states}
	for _, name := range c.Clusters {
		if !slices.ContainsFunc(states, func(s model.State) bool { return s.Cluster == name }) {
			read.Failed = append(read.Failed, model.LeftAlone{Kind: "cluster", ID: name, Reason: "it could not be read"})
		}
	}
	return read
}

// stateOf returns the edited state of one of the fleet's clusters.
func (e *edit) stateOf(c *fleet.Cluster) *model.State {
	return &e.states[slices.IndexFunc(e.states, func(s model.State) bool { return s.Cluster == c.Cluster })]
}

func (e *edit) moveDeadline(id string, deadline time.Time) error {
	id, err := e.cycle.fullID(id)
	if err != nil {
		return errors.New(err.Error()) // Keep only the text. The fault is in the question, and must not match ErrNoJob.
	}
	i := cycle.JobIndex(e.cycle.Snapshot, id)
	if i < 0 {
		return fmt.Errorf("job %s is left alone, so its deadline counts for nothing", id)
	}
	if e.cycle.Snapshot.Jobs[i].Charge == model.Free {
		return fmt.Errorf("job %s is beyond its team's budget, so its deadline counts for nothing", id)
	}
	if e.inputs.Assumed.Deadlines == nil {
		e.inputs.Assumed.Deadlines = map[string]time.Time{}
	}
	e.inputs.Assumed.Deadlines[id] = deadline
	return nil
}

// withNodeSet returns a copy of some named node lists, with one added or replaced.
func withNodeSet(sets map[string][]string, name string, nodes []string) map[string][]string {
	copied := make(map[string][]string, len(sets)+1)
	maps.Copy(copied, sets)
	copied[name] = nodes
	return copied
}
