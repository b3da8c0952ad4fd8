package main

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/history"
	"dayahead/cmd/dayahead/internal/render"
)

func newHistory() *cobra.Command {
	var (
		file       historyFlags
		since      string
		accounting history.Accounting
	)
	cmd := &cobra.Command{
		Use:   "history [FILE | --since 14d]",
		Short: "Print a job history as CSV, from a file, Slurm's accounting or Kueue's Workloads",
		Long: `Print a job history as the CSV that simulate replays, and say what was left out.
FILE is such a CSV, the output of sacct --parsable2 or --json, or SWF, gzipped or not; "-" is standard input.
With --since, sacct is run for all users. Finished Workloads are read instead if --cluster names a Kueue
cluster of the configuration, or if that has only Kueue clusters.`,
		Example: "  dayahead history --since 14d > jobs.csv\n  dayahead history sacct.txt.gz --zone Europe/Oslo > jobs.csv",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			debug.SetGCPercent(historyGCPercent)
			var h history.Stream
			switch {
			case (len(args) == 1) == (since != ""): // both, or neither
				return errors.New("give either a file, or --since 14d to read Slurm's accounting or Kueue's Workloads")
			case since != "":
				h, err = file.importSince(cmd, since, accounting)
			case accounting != history.Accounting{}:
				return errors.New("--cluster and --slurm-bin go with --since, not with a file")
			default:
				h, err = file.read(cmd, args[0])
			}
			if err != nil {
				return err
			}
			return printHistory(cmd, h)
		},
	}
	file.register(cmd)
	addConfigFlag(cmd)
	cmd.Flags().StringVar(&since, "since", "",
		"read the jobs submitted since `WHEN` from the cluster: 14d, 36h or 2026-03-01")
	cmd.Flags().StringVar(&accounting.Cluster, "cluster", "",
		"the `NAME` of the cluster in accounting or in the configuration, or all (default: the local one)")
	cmd.Flags().StringVar(&accounting.BinDir, "slurm-bin", "", "the `DIR` that holds sacct (default: the PATH)")
	return cmd
}

// importSince reads the jobs since a time from the cluster: from Kueue's Workloads, or else from Slurm's accounting.
func (f *historyFlags) importSince(cmd *cobra.Command, since string, accounting history.Accounting) (h history.Stream, err error) {
	if err := f.loadZone(); err != nil {
		return h, err
	}
	if accounting.From, err = history.ParseSince(since, time.Now(), f.options); err != nil {
		return h, fmt.Errorf("--since: %w", err)
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	clusters, timeout, err := kueueClustersToRead(cmd, accounting)
	if err != nil {
		return h, err
	}
	// A cluster answers all at once, so there is no share to estimate from.
	bar := render.NewProgressBar(cmd.ErrOrStderr())
	defer bar.Close()
	bar.Show("waiting for the cluster", 0)
	if clusters != nil {
		return importWorkloads(ctx, clusters, timeout, accounting.From, f.options)
	}
	return history.ImportStream(ctx, accounting, f.options)
}
