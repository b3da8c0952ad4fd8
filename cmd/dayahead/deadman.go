package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/kueue"
	"dayahead/cmd/dayahead/internal/connect"
	"dayahead/cmd/dayahead/internal/render"
	"dayahead/planner"
)

func newDeadMan() *cobra.Command {
	var (
		options kueue.Options
		force   bool
	)
	cmd := &cobra.Command{
		Use:   "dead-man",
		Short: "Take back all that Dayahead has set on a Kueue cluster, if the sidecar's Lease is stale",
		Long: `Take back all that Dayahead has set on a Kueue cluster, if the sidecar's Lease is stale.
It goes by the records in the cluster, and needs neither the configuration nor the store. The CronJob in
deploy/kubernetes/steering runs it. Unlike dayahead undo, it does not halt a sidecar that runs.`,
		Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return deadMan(cmd, options, force) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "",
		"the kubeconfig `FILE` (default kubectl's, or the pod's service account)")
	flags.StringVar(&options.Context, "context", "", "the `NAME` of a context in it (default the current one)")
	flags.StringVar(&options.Namespace, "namespace", "",
		"the `NAMESPACE` of the Lease (default dayahead if that exists, else the context's)")
	flags.BoolVar(&force, "now", false, "do not wait for the Lease to go stale")
	return cmd
}

// deadManResult is what dead-man prints.
type deadManResult struct {
	// Due is when the Lease goes or went stale. It is zero if there is no Lease.
	Due time.Time `json:"due,omitzero"`
	// Acted is set if the Lease was stale or --now was given. Swept is then what was found in the cluster.
	Acted bool            `json:"acted"`
	Swept []connect.Swept `json:"swept"`
}

// deadMan takes back Dayahead's writes if the Lease, which a running sidecar keeps renewing, is stale. With force it does
// so whatever the Lease says.
func deadMan(cmd *cobra.Command, options kueue.Options, force bool) error {
	writer, err := kueue.NewWriter(kueue.NewReader(options), kueue.WriterOptions{})
	if err != nil {
		return err
	}
	var r deadManResult
	if r.Due, err = writer.Due(cmd.Context()); err != nil {
		return err
	}
	stale := !r.Due.IsZero() && r.Due.Before(time.Now())
	r.Acted = force || stale
	if r.Acted {
		r.Swept, err = connect.Sweep(cmd.Context(), []planner.Cluster{{Writer: writer}})
	}
	// A sweep that failed part of the way still prints what it found.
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

// printSwept appends a row for each thing that a sweep found, and whether it was taken back.
func printSwept(w *strings.Builder, all []connect.Swept) {
	var rows [][]string
	for _, s := range all {
		if s.Stays != "" {
			s.Stays = "stays: " + s.Stays
		}
		rows = append(rows, []string{strings.TrimSpace(s.Cluster + "  " + s.Object), s.What, cmp.Or(s.Stays, "taken back")})
	}
	render.Table(w, rows)
}
