package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

// Saved names files of saved output. Any path may be left out, but not all.
type Saved struct {
	Jobs, Nodes, Reservations, Topology, Partitions string
	// Now is when the output was saved. The default is the latest moment that the files show to have passed.
	Now time.Time
	// Zone is the time zone of local times in text files. If it is nil, such a time is an error.
	Zone *time.Location
}

// ReadSaved returns the state in saved output, and the time that the state is taken to be from.
func ReadSaved(s Saved) (model.State, time.Time, error) {
	if s.Jobs+s.Nodes+s.Reservations+s.Topology+s.Partitions == "" {
		return model.State{}, time.Time{}, errors.New("no file of saved Slurm output is given")
	}
	jobs, errJobs := s.decode(record.Jobs, s.Jobs)
	nodes, errNodes := s.decode(record.Nodes, s.Nodes)
	partitions, errPartitions := s.decode(record.Partitions, s.Partitions)
	reservations, errReservations := s.decode(record.Reservations, s.Reservations)
	topologies, errTopology := readTopologies(s.Topology)
	if err := errors.Join(errJobs, errNodes, errPartitions, errReservations, errTopology); err != nil {
		return model.State{}, time.Time{}, err
	}
	in := translate.Input{
		Now:             s.Now,
		Zone:            s.Zone,
		Topologies:      topologies,
		ExclusiveHidden: jobs.ExclusiveHidden,
		Jobs:            jobs.Jobs,
		// sinfo's output has partitions as well as nodes.
		Partitions: slices.Concat(nodes.Partitions, partitions.Partitions),
	}
	// For nodes and reservations, nil says that no file was given, and an empty list that the cluster has none.
	if s.Nodes != "" {
		in.Nodes = nonNil(nodes.Nodes)
	}
	if s.Reservations != "" {
		in.Reservations = nonNil(reservations.Reservations)
	}
	replies := []record.Reply{jobs, nodes, partitions, reservations}
	for _, reply := range replies {
		in.Cluster = cmp.Or(in.Cluster, reply.Cluster)
		in.Version = cmp.Or(in.Version, reply.Version)
	}
	in.Cluster = cmp.Or(in.Cluster, clusterOf(in.Jobs), "slurm")
	if in.Now.IsZero() {
		in.Now = latestTime(replies)
	}
	state, _, err := translate.State(in)
	if s.Topology != "" && topologies == nil {
		state.Warnings = append(state.Warnings, oneRackWarning(errNoRacks(s.Topology)))
	}
	return state, in.Now, err
}

// decode reads one file. An empty path gives an empty reply.
func (s Saved) decode(kind record.Kind, path string) (record.Reply, error) {
	if path == "" {
		return record.Reply{}, nil
	}
	data, err := record.JSONLimits.ReadFile(path, maxAnswerBytes)
	if err != nil {
		return record.Reply{}, err
	}
	reply, err := record.Decode(kind, data, s.Zone)
	if err != nil {
		return record.Reply{}, fmt.Errorf("%s: %w", path, err)
	}
	return reply, nil
}

// latestTime returns the last moment that the replies show to have passed, or else the present.
func latestTime(replies []record.Reply) time.Time {
	passed := []time.Time{{}} // The zero time keeps the list from being empty.
	for _, reply := range replies {
		passed = append(passed, reply.Updated)
		for _, node := range reply.Nodes {
			passed = append(passed, node.LastBusy)
		}
		for i := range reply.Jobs {
			passed = append(passed, translate.LastSeen(&reply.Jobs[i]))
		}
	}
	if last := slices.MaxFunc(passed, time.Time.Compare); !last.IsZero() {
		return last
	}
	return time.Now().UTC().Truncate(time.Second)
}
