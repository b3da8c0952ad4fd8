package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/internal/skew"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/excerpt"
)

// ErrNotInstalled says that a Slurm tool was not found.
var ErrNotInstalled = errors.New("Slurm's tools are not installed") //nolint:staticcheck // Slurm is a name.

// tools asks Slurm through its command-line tools.
type tools struct {
	Options
	// release is that of the tools, which decides their options. The cluster's may differ.
	release  int
	settings map[string]string
	// shown is the controller's time when the settings were read, and ahead how far that was ahead of this machine's.
	shown time.Time
	ahead time.Duration
}

func connectTools(ctx context.Context, o Options) (source, about, error) {
	t := &tools{Options: o}
	asked := time.Now()
	config, err := t.run(ctx, "scontrol", "show", "config")
	if err != nil {
		return nil, about{}, err
	}
	t.settings, t.shown = record.Settings(string(config)), record.SettingsTime(string(config))
	t.ahead = skew.Between(asked, t.shown, time.Now())
	if t.settings["ClusterName"] == "" {
		return nil, about{}, fmt.Errorf("scontrol show config: no ClusterName in %q", excerpt.Of(string(config)))
	}
	version, err := t.run(ctx, "scontrol", "--version")
	if err != nil {
		return nil, about{}, err
	}
	_, number, _ := strings.Cut(string(version), " ") // "slurm-wlm 24.11.5"
	t.release = cmp.Or(release(number), release(t.settings["SLURM_VERSION"]))
	return t, about{t.settings["ClusterName"], t.settings["SLURM_VERSION"], t.settings}, nil
}

// fetch passes --all for hidden partitions, and --local to leave out the rest of a federation.
func (t *tools) fetch(ctx context.Context, kind record.Kind) (record.Reply, error) {
	command := []string{"scontrol", "--all", "--oneliner", "show", string(kind)}
	switch {
	case kind == record.Jobs:
		command = t.local("squeue", "--all", "--states=all", "--json")
	case kind == record.Nodes && t.release < 2302:
		command = t.local("sinfo", "--all", "--json")
	case kind == record.Nodes:
		command = []string{"scontrol", "--all", "--json", "show", "nodes"}
	}
	output, err := t.run(ctx, command...)
	if err != nil {
		return record.Reply{}, err
	}
	reply, err := record.Decode(kind, output, nil)
	if err != nil {
		return record.Reply{}, fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	if kind == record.Jobs && t.release < 2311 {
		err = t.complete(ctx, reply.Jobs)
	}
	return reply, err
}

// local adds --local, unless a cluster is named: that does the same, and --local would override it.
func (t *tools) local(command ...string) []string {
	if t.Cluster != "" {
		return command
	}
	return append(command, "--local")
}

// complete adds what the JSON of older versions lacks: --switches, and the nodes that Slurm expects.
func (t *tools) complete(ctx context.Context, jobs []record.Job) error {
	output, err := t.run(ctx, t.local("squeue", "--all", "--noheader", "--Format=JobID:|,ArrayJobID:|,ArrayTaskID:|,Reqswitch:|,SchedNodes:|")...)
	if err != nil {
		return err
	}
	rows := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		row := strings.Split(line, "|")
		if len(row) < 5 {
			continue
		}
		if _, err := strconv.Atoi(row[2]); err == nil {
			rows[row[1]+"_"+row[2]] = row
		}
		rows[row[0]] = row
	}
	for i := range jobs {
		if row := rows[jobs[i].ID]; row != nil {
			jobs[i].Switches, _ = strconv.Atoi(row[3]) // zero if it is no number
			jobs[i].ExpectedNodes = strings.TrimPrefix(row[4], "(null)")
		}
	}
	return nil
}

func (t *tools) topology(ctx context.Context) (notation.Topology, error) {
	// From 25.05 topology.yaml may be in force whatever the plugin is.
	if plugin := t.settings["TopologyPlugin"]; t.release < 2505 && plugin != "topology/tree" && plugin != "topology/block" {
		return notation.Topology{}, nil
	}
	output, err := t.run(ctx, "scontrol", "show", "topology")
	if err != nil {
		return notation.Topology{}, err
	}
	topology, err := notation.ParseTopology(string(output))
	if err != nil {
		return notation.Topology{}, fmt.Errorf("scontrol show topology: %w", err)
	}
	return topology, nil
}

var errNoAccounting = errors.New("the cluster keeps no accounting")

func (t *tools) keepsAccounts() bool {
	return strings.Contains(t.settings["AccountingStorageType"], "slurmdbd")
}

func (t *tools) accounted(ctx context.Context, _ string, since time.Time) ([]record.Job, error) {
	if !t.keepsAccounts() {
		return nil, errNoAccounting
	}
	output, err := t.run(ctx, t.accounting(since, "--allocations", "--state=BF,CA,CD,DL,F,NF,OOM,PR,RQ,TO",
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

// accounting returns the command that lists the runs since a time.
func (t *tools) accounting(since time.Time, options ...string) []string {
	return t.local(append([]string{
		"sacct", "--allusers", "--duplicates", "--noheader", "--parsable2",
		fmt.Sprintf("--starttime=uts%d", max(1, since.Unix())), "--endtime=now",
	}, options...)...)
}

// run returns a tool's output, or an error that quotes what the tool said.
func (t *tools) run(ctx context.Context, command ...string) ([]byte, error) {
	return t.feed(ctx, "", command...)
}

// aimed returns a command with the cluster that it is for. sacctmgr serves all clusters.
func (o *Options) aimed(command []string) []string {
	if o.Cluster == "" || command[0] == "sacctmgr" {
		return command
	}
	return slices.Insert(slices.Clone(command), 1, "--clusters="+o.Cluster)
}

// feed is run with a standard input.
func (t *tools) feed(ctx context.Context, input string, command ...string) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	path, args := command[0], t.aimed(command)[1:]
	if t.BinDir != "" {
		path = t.BinDir + string(filepath.Separator) + path
	}
	var stdout, stderr answer
	cmd := exec.CommandContext(limited, path, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = t.environment(), &stdout, &stderr, time.Second
	if command[0] == "sbatch" {
		cmd.Stdin, cmd.Env = strings.NewReader(input), slices.DeleteFunc(cmd.Env, private)
	}
	err := cmd.Run()
	what := strings.Join(command[:min(len(command), 5)], " ")
	switch {
	case stdout.err != nil:
		return nil, fmt.Errorf("%s: %w", what, stdout.err)
	case err == nil:
		return stdout.text.Bytes(), nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s: %w", what, ctx.Err())
	case limited.Err() != nil:
		return nil, fmt.Errorf("%s: no answer in %s; if slurmctld is up, raise the timeout", what, t.Timeout)
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w: no %s in %s", ErrNotInstalled, command[0], cmp.Or(t.BinDir, "PATH"))
	}
	said := strings.Join(strings.Fields(cmp.Or(stderr.text.String(), stdout.text.String())), " ")
	return nil, fmt.Errorf("%s: %w: %.400s", what, err, said)
}

// environment drops the variables by which a user's shell filters or reshapes the tools' output.
func (t *tools) environment() []string {
	prefixes := []string{"SQUEUE_", "SINFO_", "SACCT_", "SCONTROL_", "SPRIO_", "SCANCEL_", "SLURM_JSON=", "SLURM_TOPO_LEN="}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(variable, p) })
	})
	// Epochs have no zone to get wrong, and a bit string of length 0 is not cut short.
	env = append(env, "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0")
	if t.Conf != "" {
		env = append(env, "SLURM_CONF="+t.Conf)
	}
	return env
}

// private reports whether a variable is kept from sbatch, which stores its environment with the job.
func private(variable string) bool {
	needed := []string{"PATH=", "HOME=", "USER=", "LD_LIBRARY_PATH=", "SLURM_CONF", "SLURM_JWT="}
	return !slices.ContainsFunc(needed, func(p string) bool { return strings.HasPrefix(variable, p) })
}
