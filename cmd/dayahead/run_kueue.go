package main

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/kueue"
	"dayahead/model"
	"dayahead/planner"
)

// watch follows each Kueue cluster until stop is called. It returns once the holds of those that are
// steered have been tried, so that the first plan can count on them.
func watch(ctx context.Context, p *planner.Planner, clusters []planner.Cluster, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var following, trying sync.WaitGroup
	for _, cluster := range clusters {
		if reader, ok := cluster.Reader.(*kueue.Reader); ok {
			following.Go(func() { reader.Follow(ctx, log) })
		}
		if writer, ok := cluster.Writer.(*kueue.Writer); ok {
			trying.Add(1)
			following.Go(func() { prove(ctx, p, writer, log.With("cluster", cluster.Name), sync.OnceFunc(trying.Done)) })
		}
	}
	trying.Wait()
	return func() {
		cancel()
		following.Wait()
	}
}

// leaving returns what a leader does last if nobody carries on.
func leaving(clusters []planner.Cluster) func(context.Context) {
	return func(ctx context.Context) {
		var leaving sync.WaitGroup
		for _, cluster := range clusters {
			if writer, ok := cluster.Writer.(*kueue.Writer); ok {
				leaving.Go(func() { writer.Leave(ctx) })
			}
		}
		leaving.Wait()
	}
}

// prove tries until it succeeds, less and less often. It writes no test Workload while steering is halted.
// A failure is among each cycle's warnings.
func prove(ctx context.Context, p *planner.Planner, writer *kueue.Writer, log *slog.Logger, tried func()) {
	defer tried()
	const whileHalted, longest = 2 * time.Second, time.Hour
	for retry := 30 * time.Second; ; {
		wait := whileHalted
		if halt, err := p.Halted(ctx); err == nil && halt == nil {
			if !writer.Unproven(model.ActionPause) || writer.Prove(ctx) == nil {
				log.Info("holds and pauses work on a test Workload")
				return
			}
			wait, retry = retry, min(2*retry, longest)
		}
		tried()
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// settle lets run --once complete what it has begun on Kueue.
func settle(ctx context.Context, cmd *cobra.Command, clusters []planner.Cluster) (err error) {
	for _, cluster := range clusters {
		if writer, ok := cluster.Writer.(*kueue.Writer); ok && ctx.Err() == nil {
			done := showProgress(cmd, "Waiting for pauses and hand-overs on "+cluster.Name+".")
			err = errors.Join(err, writer.Settle(ctx))
			done()
		}
	}
	return err
}
