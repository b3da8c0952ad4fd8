// Package translate turns Slurm's records into a [model.State]. It runs nothing. Start at [State], which lists the
// steps.
//
// Slurm and the model differ in what a node is. A host is a node as Slurm knows it. The model has one node, a
// modelNode, for each type of GPU in a host, and none for a host without GPUs.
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
	// ExclusiveHidden says that the jobs do not show --exclusive.
	ExclusiveHidden bool
	// Nodes and Reservations are nil if they were not read. An empty list says that the cluster has none.
	Nodes        []record.Node
	Reservations []record.Reservation
	Partitions   []record.Partition
	// Topologies has the cluster's default first. It is nil if none was read.
	Topologies []notation.Topology
	// Licenses are nil unless they were read.
	Licenses []record.License
	// Limits are empty unless Slurm enforces them.
	Limits record.Limits
	// Policy may be nil. It is then made from the partitions alone.
	Policy *policy.Policy
}

// withPolicy returns the input with a Policy that is not nil.
func (in Input) withPolicy() Input {
	if in.Policy == nil {
		in.Policy = policy.New(policy.Input{Partitions: in.Partitions})
	}
	return in
}

// translator holds the input, the state that is being built, and the indexes that the steps share.
type translator struct {
	Input
	state model.State
	fleet
	partitions map[string]*partition
	// defaultTopology is that of the partitions that name none.
	defaultTopology *notation.Topology
	// laidOut has, by id, the fits of the jobs that applyTopology has more to do for.
	laidOut map[string]fit
	// anyPartition stands in for a partition that is not known.
	anyPartition *partition
	// floating has the reservations that always lie the same time ahead, and fixed the others.
	floating, fixed []reservation
	// spareLicenses, filtersByExtra, parents and entered are worked out once, for all jobs. See the functions that fill them.
	spareLicenses  map[string]int
	filtersByExtra bool
	parents        map[string]string
	entered        map[userInPartition]bool
	// fits caches where each distinct request fits.
	fits map[fitKey]fit
	// setNames gives the name of a node set in the state by its nodes, joined with commas.
	setNames    map[string]string
	allowedSets allowedSets
	// exclusions counts the fits that have a set of excluded nodes.
	exclusions int
}

// State translates the input. It also returns the nodes on which more is in use than the jobs explain.
func State(in Input) (state model.State, unexplained []string, err error) {
	t := translator{Input: in.withPolicy(), fits: map[fitKey]fit{}, laidOut: map[string]fit{}, setNames: map[string]string{}}
	t.state.Cluster = in.Cluster
	t.state.Scheduler = "Slurm"
	if in.Version != "" {
		t.state.Scheduler += " " + in.Version
	}
	t.warnOfFaults()
	if in.ExclusiveHidden {
		t.warn("this JSON does not show --exclusive, so a waiting job may take more than is planned; "+
			"it shows in \"squeue --json=v0.0.%[1]d\" and in slurmrestd's v0.0.%[1]d", record.LastAPIWithExclusive)
	}
	t.Jobs = mergeRecords(in.Jobs, in.EndedSince)
	t.nodesGuessed = in.Nodes == nil
	if t.nodesGuessed {
		if t.Nodes, err = guessNodes(t.Jobs); err != nil {
			return model.State{}, nil, err
		}
		t.state.Guessed = true
		t.warn("no nodes were given, so the fleet is only the nodes on which jobs hold GPUs")
	}
	// 1. The fleet: nodes, partitions, racks and pools.
	if err := t.readFleet(); err != nil {
		return model.State{}, nil, err
	}
	// 2. The nodes that the plan cannot use.
	t.blockUnavailable()
	if err := t.blockReserved(); err != nil {
		return model.State{}, nil, err
	}
	// 3. The jobs, with their caps and dependencies.
	t.spareLicenses = t.countSpareLicenses()
	t.filtersByExtra = t.mayFilterByExtra()
	t.entered = t.enteredPartitions()
	if err := t.observeJobs(); err != nil {
		return model.State{}, nil, err
	}
	t.linkDependencies()
	// 4. What the nodes have beside GPUs, and what is in use though none of those jobs holds it.
	t.addResources()
	unexplained = t.blockUnexplained()
	// 5. What the topology adds for jobs that depend on other jobs' places.
	t.applyTopology()
	return t.state, unexplained, nil
}

// readFleet reads the nodes and the partitions, and puts the nodes into racks and pools.
func (t *translator) readFleet() error {
	t.readNodes()
	if err := t.readPartitions(); err != nil {
		return err
	}
	t.readTopologies()
	t.formPools()
	return nil
}

func (t *translator) warn(format string, args ...any) {
	t.state.Warnings = append(t.state.Warnings, fmt.Sprintf(format, args...))
}

// warnOfFaults adds one warning for all the job records that could not be read in full.
func (t *translator) warnOfFaults() {
	var first *record.Job
	faulty := 0
	for i := range t.Jobs {
		if job := &t.Jobs[i]; job.Fault != "" {
			first = cmp.Or(first, job)
			faulty++
		}
	}
	if first != nil {
		t.warn("%d of %d job records cannot be read in full, such as that of job %s: %s",
			faulty, len(t.Jobs), first.ID, first.Fault)
	}
}

// hasAny reports whether one of the wanted words is among words.
func hasAny(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(wanted, w) })
}

func divideUp(a, b int) int { return (a + b - 1) / b }
