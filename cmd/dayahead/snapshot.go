package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/slurm"
	"dayahead/cmd/dayahead/internal/connect"
	"dayahead/cmd/dayahead/internal/render"
	"dayahead/model"
	"dayahead/model/input"
	"dayahead/planner"
)

type snapshotFlags struct {
	// saved has the paths of the files with saved Slurm output.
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
	flags.StringVar(&f.saved.Topology, "slurm-topology", "", "read racks from `FILE`: topology.conf, topology.yaml, or scontrol show topology")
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
	// A snapshot may come with an error, and is then printed all the same.
	if snapshot == nil {
		return err
	}
	if !cmd.Flags().Changed("json") && !render.IsTerminal(cmd.OutOrStdout()) {
		return errors.Join(err, render.JSON(cmd.OutOrStdout(), snapshot))
	}
	return errors.Join(err, printResult(cmd, snapshot, func(w *strings.Builder) { render.Snapshot(w, snapshot) }))
}

// readLive makes a snapshot of the configured clusters, or none if one cannot be read. If the configuration names a
// pool, site or node that no cluster has, it returns that error and the snapshot too, which shows the names that exist.
func readLive(cmd *cobra.Command) (*model.Snapshot, error) {
	c, clusters, err := loadClusters(cmd)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	states, err := connect.ReadStates(cmd.Context(), c.ReadTimeout, clusters)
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

// readSaved makes a snapshot of the saved Slurm output that the flags name.
func (f *snapshotFlags) readSaved(cmd *cobra.Command) (*model.Snapshot, error) {
	c, err := loadOptionalConfig(cmd)
	if err != nil {
		return nil, err
	}
	if err := f.parseSavedFlags(); err != nil {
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

// parseSavedFlags puts --zone, --now and a path of "-" into f.saved, in the form that the Slurm adapter takes.
func (f *snapshotFlags) parseSavedFlags() (err error) {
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

// parseNow reads --now: a time with a zone, or seconds since 1970.
func parseNow(text string) (time.Time, error) {
	// Seconds since 1970 have ten digits. Fewer would be a date such as 20260303, and more would be milliseconds.
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil && len(text) == 10 && seconds > 0 {
		return time.Unix(seconds, 0).UTC(), nil
	}
	if t, ok := input.ParseTime(text); ok {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("--now: %q is not a time with a zone; write 2026-03-03T09:00:00Z, or seconds since 1970", text)
}
