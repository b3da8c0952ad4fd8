package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/history"
	"dayahead/cmd/dayahead/internal/render"
	"dayahead/model"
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
			var h history.History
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
func (f *historyFlags) importSince(cmd *cobra.Command, since string, accounting history.Accounting) (h history.History, err error) {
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
	if clusters != nil {
		return importWorkloads(ctx, clusters, timeout, accounting.From, f.options)
	}
	return history.Import(ctx, accounting, f.options)
}

// historySummary is the result with --json. From and Until are the first and the last submission.
type historySummary struct {
	Format   string         `json:"format"`
	From     time.Time      `json:"from"`
	Until    time.Time      `json:"until"`
	GPUHours float64        `json:"gpu_hours"`
	Notes    []history.Note `json:"notes"`
	Jobs     []historyJob   `json:"jobs"`
}

// historyJob is a job in the JSON result. It has the columns of the CSV.
type historyJob struct {
	ID         string         `json:"id"`
	Submitted  time.Time      `json:"submitted"`
	GPUs       int            `json:"gpus"`
	Runtime    model.Duration `json:"runtime"`
	Limit      model.Duration `json:"limit,omitzero"`
	Team       string         `json:"team,omitzero"`
	User       string         `json:"user,omitzero"`
	Name       string         `json:"name,omitzero"`
	Class      string         `json:"class,omitzero"`
	Deadline   time.Time      `json:"deadline,omitzero"`
	Checkpoint bool           `json:"checkpoint,omitzero"`
	Nodes      int            `json:"nodes,omitzero"`
	Site       string         `json:"site,omitzero"`
	Started    time.Time      `json:"started,omitzero"`
}

// printHistory writes the jobs to standard output, as CSV or JSON, and a summary with what was left out to standard
// error.
func printHistory(cmd *cobra.Command, h history.History) error {
	s := historySummary{
		Format: h.Format, From: h.Records[0].Submitted, Until: h.Records[len(h.Records)-1].Submitted, Notes: h.Notes,
	}
	for _, r := range h.Records {
		s.GPUHours += float64(r.GPUs) * r.Runtime.Hours()
	}
	cmd.PrintErrf("Read %s from %s: %.1f GPU-hours, submitted from %s to %s\n",
		render.Count(len(h.Records), "job"), s.Format, s.GPUHours, s.From.Format(time.RFC3339), s.Until.Format(time.RFC3339))
	for _, note := range h.Notes {
		cmd.PrintErrln(" ", render.Printable(note.String()))
	}
	if wantsJSON(cmd) {
		for _, r := range h.Records {
			s.Jobs = append(s.Jobs, historyJob{
				r.ID, r.Submitted, r.GPUs, model.Duration(r.Runtime), model.Duration(r.Limit),
				r.Team, r.User, r.Name, r.Class, r.Deadline, r.Checkpoint, r.Nodes, r.Site, r.Started,
			})
		}
		return render.JSON(cmd.OutOrStdout(), s)
	}
	if !render.IsTerminal(cmd.OutOrStdout()) {
		return history.Write(cmd.OutOrStdout(), h.Records)
	}
	var text strings.Builder
	if err := history.Write(&text, h.Records); err != nil {
		return err
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), render.PrintableLines(text.String()))
	return err
}
