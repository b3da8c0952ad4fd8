// Package translate turns Slurm's records into a [model.State].
package translate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// Input is all that was read of one cluster.
type Input struct {
	Cluster, Version string
	Now              time.Time
	// Zone is that in which daily and weekly reservations recur.
	Zone *time.Location
	// EndedSince drops the jobs that ended before it.
	EndedSince time.Time

	// Jobs are slurmctld's, accounting's, or both.
	Jobs []record.Job
	// Nodes and Reservations are nil if they were not read, as against there being none.
	Nodes        []record.Node
	Reservations []record.Reservation
	Partitions   []record.Partition
	Topology     notation.Topology
	// Rules are empty unless Slurm enforces them.
	Rules record.Limits
	// Policy is nil if only the partitions tell of it.
	Policy *policy.Policy
}

// withPolicy returns the input with a Policy.
func (in Input) withPolicy() Input {
	if in.Policy == nil {
		in.Policy = policy.New(policy.Input{Partitions: in.Partitions})
	}
	return in
}

// translator holds what the parts of a translation share.
type translator struct {
	Input
	state model.State
	fleet
	partitions map[string]*partition
	placements map[placementKey]placement
	// setNames gives a node set's name by its content.
	setNames map[string]string
}

// State translates the input. It also returns the nodes on which more is in use than the jobs explain.
func State(in Input) (state model.State, unexplained []string, err error) {
	t := translator{Input: in.withPolicy(), placements: map[placementKey]placement{}, setNames: map[string]string{}}
	t.state.Cluster = in.Cluster
	if t.state.Scheduler = "Slurm"; in.Version != "" {
		t.state.Scheduler += " " + in.Version
	}
	t.warnOfFaults()
	t.Jobs = current(in.Jobs, in.EndedSince)
	if t.guessed = in.Nodes == nil; t.guessed {
		t.Nodes, t.state.Guessed = guessNodes(t.Jobs), true
		t.warn("no nodes were given, so the fleet is only the nodes on which jobs hold GPUs")
	}
	t.readNodes()
	t.formPools()
	if err := t.readPartitions(); err != nil {
		return model.State{}, nil, err
	}
	t.blockUnavailable()
	if err := t.blockReserved(); err != nil {
		return model.State{}, nil, err
	}
	t.observeJobs()
	t.chainJobs()
	unexplained = t.blockUnexplained()
	return t.state, unexplained, nil
}

func (t *translator) warn(format string, args ...any) {
	t.state.Warnings = append(t.state.Warnings, fmt.Sprintf(format, args...))
}

func (t *translator) warnOfFaults() {
	var first *record.Job
	faulty := 0
	for i := range t.Jobs {
		if job := &t.Jobs[i]; job.Fault != "" {
			first, faulty = cmp.Or(first, job), faulty+1
		}
	}
	if first != nil {
		t.warn("%d of %d job records cannot be read in full, such as that of job %s: %s", faulty, len(t.Jobs), first.ID, first.Fault)
	}
}

// byName orders names so that n2 comes before n10.
func byName(a, b string) int {
	for a != "" && b != "" {
		i, k := leadingDigits(a), leadingDigits(b)
		if i == 0 || k == 0 {
			i, k = 1, 1
		}
		if order := cmp.Or(cmp.Compare(i, k), cmp.Compare(a[:i], b[:k])); order != 0 {
			return order
		}
		a, b = a[i:], b[k:]
	}
	return cmp.Compare(a, b)
}

func leadingDigits(s string) int {
	n := 0
	for n < len(s) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return n
}

func hasAny(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(wanted, w) })
}

func divideUp(a, b int) int { return (a + b - 1) / b }
