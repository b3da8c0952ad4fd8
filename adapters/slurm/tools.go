package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/internal/timerange"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/excerpt"
)

// tools is the source that asks Slurm through its command-line tools. The writer makes its changes through it too.
type tools struct {
	Options
	// release is the version of the tools as a number, such as 2411 for 24.11. It decides their options. The
	// cluster's version may differ.
	release int
	// settings are those of "scontrol show config".
	settings map[string]string
	// clock is the controller's, as it was when the settings were read.
	clock clockReading
}

// connectTools reads the cluster's settings and the tools' version. The source that it returns is a *tools.
func connectTools(ctx context.Context, o Options) (source, clusterInfo, error) {
	t := &tools{Options: o}
	config, clock, err := t.showConfig(ctx)
	if err != nil {
		return nil, clusterInfo{}, err
	}
	t.settings = record.Settings(string(config))
	t.clock = clock
	if t.settings["ClusterName"] == "" {
		return nil, clusterInfo{}, fmt.Errorf("scontrol show config: no ClusterName in %q", excerpt.Of(string(config)))
	}
	version, err := t.run(ctx, "scontrol", "--version")
	if err != nil {
		return nil, clusterInfo{}, err
	}
	_, number, _ := strings.Cut(string(version), " ") // "slurm-wlm 24.11.5"
	t.release = cmp.Or(releaseNumber(number), releaseNumber(t.settings["SLURM_VERSION"]))
	return t, clusterInfo{name: t.settings["ClusterName"], version: t.settings["SLURM_VERSION"], settings: t.settings}, nil
}

// fetch runs the tool that lists one kind of record in this release. It passes --all to include hidden partitions,
// and --local to leave out the rest of a federation.
func (t *tools) fetch(ctx context.Context, kind record.Kind) (record.Reply, error) {
	command := []string{"scontrol", "--all", "--oneliner", "show", string(kind)}
	switch {
	// Later parsers do not show --exclusive. Slurm keeps each parser for four releases.
	case kind == record.Jobs && t.release >= 2605 && t.release <= 2705:
		command = t.thisClusterOnly("squeue", "--all", "--states=all", fmt.Sprintf("--json=v0.0.%d", record.LastAPIWithExclusive))
	case kind == record.Jobs:
		command = t.thisClusterOnly("squeue", "--all", "--states=all", "--json")
	case kind == record.Nodes && t.release < 2302:
		command = t.thisClusterOnly("sinfo", "--all", "--json")
	case kind == record.Nodes:
		command = []string{"scontrol", "--all", "--json", "show", "nodes"}
	}
	output, err := t.run(ctx, command...)
	if err != nil {
		return record.Reply{}, err
	}
	reply, err := record.Decode(kind, output, nil) // The tools print seconds since 1970, so no zone is needed.
	if err != nil {
		return record.Reply{}, fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	if kind == record.Jobs && t.release < 2311 {
		err = t.addMissingFields(ctx, reply.Jobs)
	}
	return reply, err
}

// thisClusterOnly adds --local to a command, which leaves out the other clusters of a federation. If a cluster is named
// it adds nothing: --clusters does the same, and --local would override it.
func (t *tools) thisClusterOnly(command ...string) []string {
	if t.Cluster != "" {
		return command
	}
	return append(command, "--local")
}

// addMissingFields adds to the jobs what the JSON of Slurm before 23.11 lacks: --switches with its wait, and the nodes
// that Slurm expects a job to get.
func (t *tools) addMissingFields(ctx context.Context, jobs []record.Job) error {
	output, err := t.run(ctx, t.thisClusterOnly("squeue", "--all", "--noheader",
		"--Format=JobID:|,ArrayJobID:|,ArrayTaskID:|,Reqswitch:|,SchedNodes:|,Wait4Switch:|")...)
	if err != nil {
		return err
	}
	rows := map[string][]string{} // By id. A task is there both as "12_3" and under its own number.
	for line := range strings.Lines(string(output)) {
		// The cells are in the order of the --Format above. ArrayTaskID is a number only for a single task.
		row := strings.Split(line, "|")
		if len(row) < 6 {
			continue
		}
		if _, err := strconv.Atoi(row[2]); err == nil {
			rows[row[1]+"_"+row[2]] = row
		}
		rows[row[0]] = row
	}
	for i := range jobs {
		if row := rows[jobs[i].ID]; row != nil {
			jobs[i].Switches, _ = strconv.Atoi(row[3]) // Zero if it is no number.
			jobs[i].SwitchWait = record.ParseQueueSeconds(row[5]).Int()
			jobs[i].ExpectedNodes = strings.TrimPrefix(row[4], "(null)")
		}
	}
	return nil
}

var errNoAccounting = errors.New("the cluster keeps no accounting")

// hasAccounting reports whether the cluster has slurmdbd.
func (t *tools) hasAccounting() bool {
	return strings.Contains(t.settings["AccountingStorageType"], "slurmdbd")
}

// accounted returns the runs that sacct lists as ended since a time, in any state.
func (t *tools) accounted(ctx context.Context, _ string, since time.Time) ([]record.Job, error) {
	if !t.hasAccounting() {
		return nil, errNoAccounting
	}
	return accountedSince(since, func(r timerange.Range) ([]record.Job, error) { return t.endedIn(ctx, r) })
}

// endedIn returns the runs that sacct lists as ended in a range of time.
func (t *tools) endedIn(ctx context.Context, r timerange.Range) ([]record.Job, error) {
	output, err := t.run(ctx, t.sacctCommand(r, "--allocations", "--state=BF,CA,CD,DL,F,NF,OOM,PR,RQ,TO",
		"--delimiter="+record.SacctDelimiter, "--format="+record.SacctColumns)...)
	if err != nil {
		return nil, err
	}
	jobs, err := record.DecodeSacct(string(output))
	if err != nil {
		return nil, fmt.Errorf("sacct: %w", err)
	}
	return jobs, nil
}

// sacctCommand returns the call of sacct that lists all users' runs in a range of time, with further options.
func (t *tools) sacctCommand(r timerange.Range, options ...string) []string {
	return t.thisClusterOnly(append([]string{
		"sacct", "--allusers", "--duplicates", "--noheader", "--parsable2",
		"--starttime=" + r.Start(), "--endtime=" + r.End(),
	}, options...)...)
}

// siteFactorPlugin returns the plugin that sets the jobs' site factors, or "". Slurm calls it after each update of a
// job, so it would overwrite a boost by site factor.
func (t *tools) siteFactorPlugin() string {
	return strings.TrimPrefix(t.settings["PrioritySiteFactorPlugin"], "site_factor/none")
}

// clusterName returns Slurm's own name for the cluster that the tools lead to.
func (t *tools) clusterName() string { return t.settings["ClusterName"] }

// forCluster returns tools that lead to a cluster of the federation. They keep the settings of t's cluster.
func (t *tools) forCluster(cluster string) *tools {
	if cluster == t.clusterName() {
		return t
	}
	other := *t
	other.Cluster = cluster
	return &other
}
