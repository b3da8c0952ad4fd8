package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/history"
	"dayahead/cmd/dayahead/internal/render"
)

// historyFlags are the flags of history and simulate that supply what a history file leaves open, such as its time
// zone.
type historyFlags struct {
	zone    string
	options history.Options
}

func (f *historyFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.zone, "zone", "",
		"the `ZONE` of times written without one, such as Europe/Oslo or Local (default UTC)")
	flags.StringVar(&f.options.DateOrder, "date-order", "", "the `ORDER` in dates such as 03/04/2026: dmy or mdy")
	flags.StringSliceVar(&f.options.Columns, "columns", nil, "the `NAMES` of the columns of a table, in order, in place of its header if it has one")
	flags.Float64Var(&f.options.GPUsPerProcessor, "gpus-per-processor", 0,
		"`N` GPUs for each processor of an SWF file (default 1)")
}

// loadZone puts the zone that --zone names into the options.
func (f *historyFlags) loadZone() (err error) {
	if f.zone == "" {
		return nil
	}
	if f.options.Zone, err = time.LoadLocation(f.zone); err != nil {
		return fmt.Errorf("--zone: %q is not a time zone; write a name such as Europe/Oslo", f.zone)
	}
	return nil
}

// read reads a history from a file or from standard input.
func (f *historyFlags) read(cmd *cobra.Command, path string) (history.Stream, error) {
	if err := f.loadZone(); err != nil {
		return history.Stream{}, err
	}
	bar := render.NewProgressBar(cmd.ErrOrStderr())
	defer bar.Close()
	return readFrom(cmd, path, func(r io.Reader) (history.Stream, error) {
		return history.ReadStream(withProgress(r, func(share float64) { bar.Show("reading", share) }), f.options)
	})
}
