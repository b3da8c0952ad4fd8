package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/daemon"
	"dayahead/cmd/dayahead/internal/demo"
	"dayahead/planner"
	"dayahead/web"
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
	cmd.Flags().IntVar(&f.speed, "speed", demoSpeed,
		"run the simulated clock up to `N` times as fast as a real one; 10 in advisor mode")
	cmd.Flags().StringVar(&f.mode, "mode", string(planner.Autonomous), "run in this `MODE`: shadow, advisor or autonomous")
	return cmd
}

func (f *demoFlags) run(cmd *cobra.Command) (err error) {
	mode := planner.Mode(f.mode)
	if err := mode.Check(); err != nil {
		return fmt.Errorf("--mode: %w", err)
	}
	if mode == planner.Advisor && !cmd.Flags().Changed("speed") {
		f.speed = demoAdvisorSpeed
	}
	if f.speed < 1 || f.speed > maxDemoSpeed {
		return fmt.Errorf("--speed is %d; give 1 to %d", f.speed, maxDemoSpeed)
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	var local web.Config // It has no authentication, and so allows only a loopback address.
	listener, err := local.Listen(f.listen)
	if err != nil {
		return err
	}
	fleet, err := demo.New(ctx, mode)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer func() { err = errors.Join(err, fleet.Planner.Close()) }()
	options := web.Options{
		Status: fleet.Status.Get, Planner: fleet.Planner, Mode: mode, Fictional: true, Now: fleet.Now, Log: newLogger(cmd),
	}
	return daemon.ServeDuring(ctx, listener, options, func(ctx context.Context) error {
		err := printResult(cmd, map[string]string{"url": local.URL(listener)}, func(w *strings.Builder) {
			fmt.Fprintf(w, "Five fictional sites, simulated at %d times real time.\n", f.speed)
			fmt.Fprintf(w, "Open %s (Ctrl-C ends the demo)\n", local.URL(listener))
		})
		if err != nil {
			return err
		}
		fleet.Run(ctx, f.speed, cmd.ErrOrStderr())
		return nil
	})
}
