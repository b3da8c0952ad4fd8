package main

import (
	"bytes"
	"compress/gzip"
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/model"
	"dayahead/solver"
	"dayahead/web"
)

//go:generate sh -c "gzip -9n < ../../bench/snapshots/tuesday.json > demo.json.gz"
//go:embed demo.json.gz
var demoSnapshot []byte

func newDemo() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Plan an invented day on five sites, and serve the page; needs no cluster",
		Args:  exactly(0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return demo(cmd, address) },
	}
	cmd.Flags().StringVar(&address, "listen", web.DefaultAddress, "serve the page at this loopback `ADDRESS`")
	return cmd
}

func demo(cmd *cobra.Command, address string) error {
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	packed, err := gzip.NewReader(bytes.NewReader(demoSnapshot))
	if err != nil {
		return err
	}
	snapshot, err := model.ReadSnapshot(packed)
	if err != nil {
		return err
	}
	listener, err := web.Listen(address)
	if err != nil {
		return err
	}
	b := newBoard(web.Status{Invented: true})
	return serveDuring(ctx, listener, b, func(ctx context.Context) error {
		err := printResult(cmd, map[string]string{"url": pageURL(listener)}, func(w *strings.Builder) {
			fmt.Fprintf(w, "An invented day: %s.\nOpen %s (Ctrl-C ends the demo)\n", describeSnapshot(&snapshot), pageURL(listener))
		})
		if err != nil {
			return err
		}
		return planDemo(ctx, cmd, snapshot, b)
	})
}

// planDemo shows a quick plan first, and then a better one.
func planDemo(ctx context.Context, cmd *cobra.Command, snapshot model.Snapshot, b *board) error {
	var previous *model.Plan
	for _, searchTime := range []time.Duration{2 * time.Second, defaultSearchTime} {
		search, cancel := context.WithTimeout(ctx, searchTime)
		plan, _, err := solveChecked(search, snapshot, solver.Options{Previous: previous})
		cancel()
		if err != nil {
			return err
		}
		b.post(web.Status{Invented: true, Cycle: &web.Cycle{Made: time.Now(), Snapshot: snapshot, Plan: plan}})
		select {
		case <-ctx.Done():
			return nil
		default:
		}
		cmd.PrintErrf("Planned for %s: cost %s, gap %.1f%%\n", searchTime, money(plan.Cost), 100*plan.Gap())
		previous = &plan
	}
	return nil
}
