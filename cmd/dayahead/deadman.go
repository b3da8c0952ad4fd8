package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/kueue"
	"dayahead/planner"
)

func newDeadMan() *cobra.Command {
	var (
		options kueue.Options
		now     bool
	)
	cmd := &cobra.Command{
		Use:   "dead-man",
		Short: "Take back all that Dayahead has set on a Kueue cluster, if the sidecar's Lease is stale",
		Long: `Take back all that Dayahead has set on a Kueue cluster, if the sidecar's Lease is stale.
It goes by the records in the cluster, and needs neither the configuration nor the store. The CronJob in
deploy/kubernetes/steering runs it. Unlike dayahead undo, it does not halt a sidecar that runs.`,
		Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return deadMan(cmd, options, now) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` (default kubectl's, or the pod's service account)")
	flags.StringVar(&options.Context, "context", "", "the `NAME` of a context in it (default the current one)")
	flags.StringVar(&options.Namespace, "namespace", "", "the `NAMESPACE` of the Lease (default dayahead if that exists, else the context's)")
	flags.BoolVar(&now, "now", false, "do not wait for the Lease to go stale")
	return cmd
}

// swept is something of Dayahead's on a Kueue cluster.
type swept struct {
	Cluster string `json:"cluster,omitzero"`
	kueue.Swept
}

type deadManResult struct {
	// Due is when the Lease goes or went stale. It is zero if there is none.
	Due   time.Time `json:"due,omitzero"`
	Acted bool      `json:"acted"`
	Swept []swept   `json:"swept"`
}

func deadMan(cmd *cobra.Command, options kueue.Options, now bool) error {
	writer, err := kueue.NewWriter(kueue.NewReader(options), kueue.WriterOptions{})
	if err != nil {
		return err
	}
	var r deadManResult
	if r.Due, err = writer.Due(cmd.Context()); err != nil {
		return err
	}
	if r.Acted = now || !r.Due.IsZero() && r.Due.Before(time.Now()); r.Acted {
		r.Swept, err = sweepAll(cmd.Context(), []planner.Cluster{{Writer: writer}})
	}
	if err != nil && r.Swept == nil {
		return err
	}
	return errors.Join(printResult(cmd, r, r.print), err)
}

func (r deadManResult) print(w *strings.Builder) {
	switch {
	case !r.Acted && r.Due.IsZero():
		w.WriteString("There is no Lease, so Dayahead has nothing in force.\n")
	case !r.Acted:
		fmt.Fprintf(w, "The Lease holds until %s, so nothing is taken back.\n", r.Due.Format(time.RFC3339))
	case len(r.Swept) == 0:
		w.WriteString("Nothing was in force.\n")
	}
	printSwept(w, r.Swept)
}

// sweepAll takes back what is left on the Kueue clusters.
func sweepAll(ctx context.Context, clusters []planner.Cluster) (all []swept, err error) {
	for _, cluster := range clusters {
		writer, ok := cluster.Writer.(*kueue.Writer)
		if !ok {
			continue
		}
		found, failure := writer.Sweep(ctx)
		for _, s := range found {
			all = append(all, swept{cluster.Name, s})
		}
		if failure != nil && cluster.Name != "" {
			failure = fmt.Errorf("cluster %s: %w", cluster.Name, failure)
		}
		err = errors.Join(err, failure)
	}
	return all, err
}

func printSwept(w *strings.Builder, all []swept) {
	var rows [][]string
	for _, s := range all {
		if s.Stays != "" {
			s.Stays = "stays: " + s.Stays
		}
		rows = append(rows, []string{strings.TrimSpace(s.Cluster + "  " + s.Object), s.What, cmp.Or(s.Stays, "taken back")})
	}
	printTable(w, rows)
}
