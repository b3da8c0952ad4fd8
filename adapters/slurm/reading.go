package slurm

import (
	"context"
	"errors"
	"strings"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
	"dayahead/internal/excerpt"
	"dayahead/model"
)

// reading is a state, with what [Reader.Check] needs to know of how it came about.
type reading struct {
	state model.State
	// about has the cluster's name, version and settings, and input the records that the state was made of.
	about clusterInfo
	input translate.Input
	// unexplained names the nodes on which more is in use than the listed jobs hold.
	unexplained []string
	// These say why the topology, the ended jobs or the limits could not be read. Each is nil or gives only a
	// warning.
	errTopology, errAccounting, errLimits error
}

// fetchAll reads the partitions, reservations, nodes and jobs. It reads the nodes before the jobs, on which
// [reading.translate] relies.
func fetchAll(ctx context.Context, src source) (translate.Input, error) {
	replies := map[record.Kind]record.Reply{}
	for _, kind := range []record.Kind{record.Partitions, record.Reservations, record.Nodes, record.Jobs} {
		var err error
		if replies[kind], err = src.fetch(ctx, kind); err != nil {
			return translate.Input{}, err
		}
	}
	if len(replies[record.Nodes].Nodes) == 0 {
		return translate.Input{}, errors.New("the cluster lists no nodes; if PrivateData hides them, make Dayahead's user an operator")
	}
	return translate.Input{
		Partitions:      replies[record.Partitions].Partitions,
		Reservations:    nonNil(replies[record.Reservations].Reservations),
		Nodes:           replies[record.Nodes].Nodes,
		Jobs:            replies[record.Jobs].Jobs,
		ExclusiveHidden: replies[record.Jobs].ExclusiveHidden,
	}, nil
}

// translate makes the state, with a warning for each part that could not be read.
//
// A job that ended between the read of the nodes and the read of the jobs looks like a hidden job: its GPUs are in
// use, and no job holds them. If that happens, translate reads the nodes again, and believes only the use that both
// reads show.
func (got *reading) translate(ctx context.Context, src source) (err error) {
	if got.state, got.unexplained, err = translate.State(got.input); err != nil {
		return err
	}
	if len(got.unexplained) > 0 {
		again, err := src.fetch(ctx, record.Nodes)
		if err != nil {
			return err
		}
		got.input.Nodes = translate.LessUsed(got.input.Nodes, again.Nodes)
		if got.state, got.unexplained, err = translate.State(got.input); err != nil {
			return err
		}
	}
	if len(got.unexplained) > 0 {
		got.state.Warnings = append(got.state.Warnings, unexplainedWarning(got.unexplained))
	}
	if got.errTopology != nil {
		got.state.Warnings = append(got.state.Warnings, oneRackWarning(got.errTopology))
	}
	if got.errLimits != nil {
		got.state.Warnings = append(got.state.Warnings, "the limits of accounts and QOS are not known: "+got.errLimits.Error())
	}
	got.state.Unaccounted = got.errAccounting != nil
	if got.state.Unaccounted {
		got.state.Warnings = append(got.state.Warnings, "only the jobs that ended in the last minutes are known: "+got.errAccounting.Error())
	}
	return nil
}

func unexplainedWarning(nodes []string) string {
	return "no listed job explains all that is in use on " + excerpt.Of(strings.Join(nodes, ",")) + "; PrivateData may hide jobs from this user"
}

// clusterOf returns the first name of a cluster that a job's record has, or "".
func clusterOf(jobs []record.Job) string {
	for i := range jobs {
		if jobs[i].Cluster != "" {
			return jobs[i].Cluster
		}
	}
	return ""
}

// nonNil returns a copy of a list that is not nil even if it is empty. In a translate.Input, nil means "not read".
func nonNil[T any](list []T) []T { return append([]T{}, list...) }
