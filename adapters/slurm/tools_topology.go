package slurm

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/cmdline"
	"dayahead/adapters/slurm/internal/record"
)

// topologies returns the cluster's default topology, and then each that a partition names.
func (t *tools) topologies(ctx context.Context, partitions []record.Partition) ([]notation.Topology, error) {
	// From 25.05 topology.yaml may be in force whatever the plugin is.
	plugin := t.settings["TopologyPlugin"]
	if t.release < 2505 && plugin != "topology/tree" && plugin != "topology/block" {
		return []notation.Topology{{}}, nil
	}
	names := []string{""}
	for _, p := range partitions {
		if !slices.Contains(names, p.Topology) {
			names = append(names, p.Topology)
		}
	}
	all := make([]notation.Topology, len(names))
	for i, name := range names {
		var err error
		all[i], err = t.topology(ctx, name)
		if err != nil && name == "" {
			return nil, err
		}
		if err != nil { // Only the gangs of its partitions depend on it.
			all[i].Kind = notation.Unknown
		}
		all[i].Name = name
	}
	return all, nil
}

// topology returns the topology with a name, or for "" the default.
func (t *tools) topology(ctx context.Context, name string) (notation.Topology, error) {
	output, err := t.run(ctx, strings.Fields("scontrol show topology "+name)...)
	if err != nil {
		return notation.Topology{}, err
	}
	read, err := notation.ParseTopologies(string(output))
	if err != nil {
		return notation.Topology{}, fmt.Errorf("scontrol show topology: %w", err)
	}
	return read[0], nil
}

// hidesSegments reports whether a version of Slurm has --segment, but shows it in no record of a job.
func hidesSegments(version string) bool {
	return releaseNumber(version) >= 2405 && releaseNumber(version) < 2505
}

// addSegments gives each waiting gang the --segment on its command line, which accounting keeps. If accounting does
// not answer, or the option is in the job's script, the job's segment stays unknown.
func (t *tools) addSegments(ctx context.Context, jobs []record.Job) {
	gangs := map[string]*record.Job{}
	var ids []string
	for i := range jobs {
		if job := &jobs[i]; job.NodeCount > 1 && slices.Contains(job.States, "PENDING") && len(ids) < maxSegmentJobs {
			gangs[job.Serial] = job
			ids = append(ids, job.Serial)
		}
	}
	if len(ids) == 0 || !t.hasAccounting() {
		return
	}
	output, _ := t.run(ctx, t.thisClusterOnly("sacct", "--jobs="+strings.Join(ids, ","), "--allusers", "--allocations",
		"--noheader", "--parsable2", "--format=JobIDRaw,SubmitLine")...)
	for line := range strings.Lines(string(output)) {
		id, commandLine, _ := strings.Cut(line, "|")
		if segment := segmentOption(strings.Fields(commandLine)); segment > 0 && gangs[id] != nil {
			gangs[id].Segment = segment
			gangs[id].SegmentUnknown = false
		}
	}
}

// segmentOption returns the value of --segment in the words of a call of sbatch, salloc or srun, or 0. The words after
// the name of the job's program are that program's: "sbatch -N8 train.sh --segment=4" gives 0.
func segmentOption(words []string) int {
	if len(words) == 0 {
		return 0
	}
	options := cmdline.Options{}
	options.Read(words[1:])
	segment, _ := strconv.Atoi(options["segment"])
	return segment
}
