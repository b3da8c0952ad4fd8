package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/slurm"
	"dayahead/cmd/dayahead/internal/config"
	"dayahead/model"
	"dayahead/model/input"
	"dayahead/planner"
)

type snapshotFlags struct {
	saved     slurm.Saved
	now, zone string
}

func newSnapshot() *cobra.Command {
	var f snapshotFlags
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Print a snapshot of the configured clusters, or of saved Slurm output",
		Long: `Print a snapshot of the configured clusters, or of saved Slurm output.
Saved output needs no configuration, but one is used if it is there.
A terminal gets a summary; a file or a pipe gets JSON, unless you give --json=false.`,
		Example: `  dayahead snapshot > snapshot.json
  dayahead snapshot --slurm-jobs squeue.json --slurm-nodes nodes.json | dayahead plan -`,
		Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	addConfigFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.saved.Jobs, "slurm-jobs", "", "read jobs from `FILE`: squeue --json, or slurmrestd's reply")
	flags.StringVar(&f.saved.Nodes, "slurm-nodes", "", "read nodes from `FILE`: scontrol show nodes --json, or sinfo --json")
	flags.StringVar(&f.saved.Partitions, "slurm-partitions", "", "read partitions from `FILE`")
	flags.StringVar(&f.saved.Reservations, "slurm-reservations", "", "read reservations from `FILE`")
	flags.StringVar(&f.saved.Topology, "slurm-topology", "", "read racks from `FILE`: topology.conf, or scontrol show topology")
	flags.StringVar(&f.now, "now", "", "the `TIME` at which the output was saved (default the latest in the files)")
	flags.StringVar(&f.zone, "zone", "", "the cluster's time `ZONE`, such as Europe/Oslo, for saved text with local times")
	return cmd
}

func (f *snapshotFlags) run(cmd *cobra.Command) error {
	read := f.readSaved
	if f.saved == (slurm.Saved{}) {
		if f.now != "" || f.zone != "" {
			return errors.New("--now and --zone describe saved output; add --slurm-jobs or --slurm-nodes, or leave them out")
		}
		read = readLive
	}
	snapshot, err := read(cmd)
	if snapshot == nil {
		return err
	}
	if !cmd.Flags().Changed("json") && !isTerminal(cmd.OutOrStdout()) {
		return errors.Join(err, printJSON(cmd.OutOrStdout(), snapshot))
	}
	return errors.Join(err, printResult(cmd, snapshot, func(w *strings.Builder) { printSnapshot(w, snapshot) }))
}

// readLive returns no snapshot unless it reads every cluster. If the configuration has a name that
// they lack, it returns that error with the snapshot, which shows the names that there are.
func readLive(cmd *cobra.Command) (*model.Snapshot, error) {
	c, clusters, err := loadClusters(cmd)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	states, err := readStates(cmd.Context(), c.ReadTimeout, clusters)
	if err != nil {
		return nil, err
	}
	maker, err := planner.NewMaker(c.Config, now, states...)
	if err != nil {
		return nil, err
	}
	snapshot, warnings := maker.Snapshot()
	warnings, err = c.UnknownNames(warnings)
	warn(cmd, warnings...)
	return &snapshot, err
}

// readStates asks the clusters at once, and returns the states of those that answered.
func readStates(ctx context.Context, timeout model.Duration, clusters []planner.Cluster) (read []model.State, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(timeout))
	defer cancel()
	states, errs := make([]model.State, len(clusters)), make([]error, len(clusters))
	var reading sync.WaitGroup
	for i, cluster := range clusters {
		reading.Go(func() { states[i], errs[i] = cluster.Reader.Read(ctx, time.Time{}) })
	}
	reading.Wait()
	for i, cluster := range clusters {
		if errs[i] != nil {
			errs[i] = fmt.Errorf("cluster %s: %w", cluster.Name, errs[i])
		} else {
			read = append(read, states[i])
		}
	}
	return read, errors.Join(errs...)
}

func (f *snapshotFlags) readSaved(cmd *cobra.Command) (*model.Snapshot, error) {
	c, err := config.Load(configPath(cmd))
	if errors.Is(err, fs.ErrNotExist) && !cmd.Flags().Changed("config") {
		c, err = config.Default(), nil
	}
	if err != nil {
		return nil, err
	}
	if err := f.complete(); err != nil {
		return nil, err
	}
	state, now, err := slurm.ReadSaved(f.saved)
	if err != nil {
		return nil, err
	}
	maker, err := planner.NewMaker(c.Config, now, state)
	if err != nil {
		return nil, err
	}
	snapshot, warnings := maker.Snapshot()
	warn(cmd, warnings...)
	return &snapshot, nil
}

// complete puts the flags into the form that the adapter takes.
func (f *snapshotFlags) complete() (err error) {
	s := &f.saved
	if err := stdinOnce(s.Jobs, s.Nodes, s.Partitions, s.Reservations, s.Topology); err != nil {
		return err
	}
	for _, path := range []*string{&s.Jobs, &s.Nodes, &s.Partitions, &s.Reservations, &s.Topology} {
		if *path == stdinPath {
			*path = "/dev/stdin"
		}
	}
	if f.zone != "" {
		if s.Zone, err = time.LoadLocation(f.zone); err != nil {
			return fmt.Errorf("--zone: %q is not a time zone; write UTC or Europe/Oslo", f.zone)
		}
	}
	if f.now != "" {
		s.Now, err = parseNow(f.now)
	}
	return err
}

func parseNow(text string) (time.Time, error) {
	// Fewer or more digits would be a date such as 20260303, or milliseconds.
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil && len(text) == 10 && seconds > 0 {
		return time.Unix(seconds, 0).UTC(), nil
	}
	if t, ok := input.ParseTime(text); ok {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("--now: %q is not a time with a zone; write 2026-03-03T09:00:00Z, or seconds since 1970", text)
}
