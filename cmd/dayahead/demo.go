package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/sim"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/shadow"
	"dayahead/web"
)

const (
	demoDays = 28
	// demoOpening is the time of day at which the planner takes over from the warm-up.
	demoOpening   = 14 * time.Hour
	demoSolveTime = 2 * time.Second
	// advisorSpeed leaves time to read advice before it expires.
	advisorSpeed = 10
	// demoBeat is how often the simulated clock moves.
	demoBeat = 250 * time.Millisecond
)

type demoFlags struct {
	listen, mode string
	speed        int
}

func newDemo() *cobra.Command {
	var f demoFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Steer five fictional sites on a fast clock, live in the browser; needs no cluster",
		Args:  exactly(0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	cmd.Flags().StringVar(&f.listen, "listen", web.DefaultAddress, "serve the pages at this loopback `ADDRESS`")
	cmd.Flags().IntVar(&f.speed, "speed", 60, "run the simulated clock up to `N` times as fast as a real one; 10 in advisor mode")
	cmd.Flags().StringVar(&f.mode, "mode", string(planner.Autonomous), "run in this `MODE`: shadow, advisor or autonomous")
	return cmd
}

func (f *demoFlags) run(cmd *cobra.Command) (err error) {
	mode := planner.Mode(f.mode)
	if err := mode.Check(); err != nil {
		return fmt.Errorf("--mode: %w", err)
	}
	if mode == planner.Advisor && !cmd.Flags().Changed("speed") {
		f.speed = advisorSpeed
	}
	if f.speed < 1 || f.speed > 3600 {
		return fmt.Errorf("--speed is %d; give 1 to 3600", f.speed)
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	var local web.Config
	listener, err := local.Listen(f.listen)
	if err != nil {
		return err
	}
	d, err := newSimulatedFleet(ctx, mode)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer func() { err = errors.Join(err, d.planner.Close()) }()
	b := newBoard(web.Status{})
	options := web.Options{Status: b.Status, Planner: d.planner, Mode: mode, Fictional: true, Now: d.now, Log: newLogger(cmd)}
	return serveDuring(ctx, listener, options, func(ctx context.Context) error {
		err := printResult(cmd, map[string]string{"url": local.URL(listener)}, func(w *strings.Builder) {
			fmt.Fprintf(w, "Five fictional sites, simulated at %d times real time.\nOpen %s (Ctrl-C ends the demo)\n", f.speed, local.URL(listener))
		})
		if err != nil {
			return err
		}
		return d.run(ctx, cmd, time.Duration(f.speed)*demoBeat, b)
	})
}

// simulatedFleet is the five-sites scenario with the real planner beside it.
type simulatedFleet struct {
	cluster    *sim.Cluster
	planner    *planner.Planner
	start, end time.Time
	// elapsed is the simulated time since the start, for other goroutines.
	elapsed atomic.Int64
}

func (d *simulatedFleet) now() time.Time { return d.start.Add(time.Duration(d.elapsed.Load())) }

func newSimulatedFleet(ctx context.Context, mode planner.Mode) (*simulatedFleet, error) {
	scenario := sim.FiveSites(demoDays, 1)
	cluster, err := sim.New(scenario, sim.Options{RentRule: mode == planner.Shadow})
	if err != nil {
		return nil, err
	}
	config := shadow.ConfigFor(scenario, planner.DefaultConfig())
	config.SolveTime, config.KeepCycles = model.Duration(demoSolveTime), 2*48
	config.CallsPerCycle = 0 // The simulated cluster stands for several schedulers.
	steered := planner.Cluster{Name: sim.Name, Reader: cluster}
	if mode != planner.Shadow {
		steered.Writer = sim.NewWriter(cluster)
		steered.Modes = map[model.ActionKind]planner.Mode{
			model.ActionPriority: mode, model.ActionStartTime: mode, model.ActionReservation: mode,
			model.ActionPlacement: mode, model.ActionPause: mode, model.ActionCopy: mode,
		}
	}
	p, err := planner.New(ctx, config, planner.InMemory, steered)
	first, last := scenario.Span()
	return &simulatedFleet{cluster: cluster, planner: p, start: first.Add(scenario.WarmUp).Truncate(24 * time.Hour).Add(demoOpening), end: last}, err
}

// run lets the scheduler alone fill the cluster, which the first cycle's forecast learns from. Then it
// moves the clock by a stride at each beat. The clock stands while the planner works.
func (d *simulatedFleet) run(ctx context.Context, cmd *cobra.Command, stride time.Duration, b *board) error {
	beat := time.NewTicker(demoBeat)
	defer beat.Stop()
	var last *planner.Cycle
	for now := d.start; now.Before(d.end); {
		d.cluster.Advance(now)
		d.elapsed.Store(int64(now.Sub(d.start)))
		next, failure := d.planner.Step(ctx, d.cluster.Now())
		if ctx.Err() != nil {
			return nil
		}
		if failure != nil {
			warn(cmd, failure.Error())
		}
		if cycle, err := d.planner.LatestPlanned(ctx); err == nil && cycle != last {
			last = cycle
			b.post(web.Status{Cycle: cycle})
			cmd.PrintErrf("Planned for %s: cost %s, gap %.1f%%\n", cycle.At.Format("Mon 15:04"), money(cycle.Cost), 100*cycle.Plan.Gap())
		}
		select {
		case <-ctx.Done():
			return nil
		case <-beat.C:
		}
		if now = now.Add(stride); next.Before(now) {
			now = next
		}
	}
	cmd.PrintErrln("The scenario has ended. The pages keep its last plan.")
	return nil
}
