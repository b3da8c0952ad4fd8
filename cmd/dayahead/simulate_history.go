package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/history"
	"dayahead/adapters/sim"
	"dayahead/cmd/dayahead/internal/window"
	"dayahead/model"
)

// loadHistory returns the scenario of the history that --history names.
func (f *simulateFlags) loadHistory(cmd *cobra.Command) (*sim.Scenario, error) {
	h, err := f.file.read(cmd, f.history)
	if err != nil {
		return nil, err
	}
	for _, note := range h.Notes {
		warn(cmd, note.String())
	}
	records := slices.AppendSeq(make([]model.Record, 0, h.Jobs), h.Records)
	from, err := f.windowStart(records)
	if err != nil {
		return nil, err
	}
	records, notes := window.Begin(records, from)
	if f.days > 0 {
		records = slices.DeleteFunc(records, func(r model.Record) bool { return r.Submitted.Sub(from).Hours()/24 >= float64(f.days) })
	}
	scenario, err := scenarioOf(cmd, records, f.gpus, f.fleet)
	if err != nil {
		return nil, err
	}
	scenario.Name = filepath.Base(f.history)
	scenario.Seed = f.seed
	first, _ := scenario.Span()
	scenario.WarmUp = max(0, from.Truncate(time.Second).Sub(first))
	scenario.Notes = append(notes, scenario.Notes...)
	warn(cmd, scenario.Notes...)
	return scenario, nil
}

// windowStart returns the time from which a history is measured: --from, or else where its export seems to begin.
func (f *simulateFlags) windowStart(records []model.Record) (time.Time, error) {
	if f.from == "" {
		return window.Start(records), nil
	}
	from, err := history.ParseSince(f.from, time.Now(), f.file.options)
	if err != nil {
		return from, fmt.Errorf("--from: %w", err)
	}
	if last := records[len(records)-1].Submitted; from.After(last) {
		return from, fmt.Errorf("--from is after the last submission, %s; give an earlier time", last.Format(time.RFC3339))
	}
	if first := records[0].Submitted; from.Before(first) {
		return first, nil
	}
	return from, nil
}

// scenarioOf puts a history's jobs on the fleet that --gpus or --fleet gives.
func scenarioOf(cmd *cobra.Command, records []model.Record, gpus int, snapshotFile string) (*sim.Scenario, error) {
	if snapshotFile == "" {
		return sim.OnGPUs(records, gpus)
	}
	fleet, err := readSnapshot(cmd, snapshotFile)
	if err != nil {
		return nil, err
	}
	return sim.OnFleet(records, fleet)
}

// oneFleet fails unless exactly one of --gpus and --fleet is given.
func oneFleet(gpusGiven bool, snapshotFile string) error {
	if gpusGiven == (snapshotFile != "") {
		return errors.New("--history needs one fleet to run on; give either --gpus N or --fleet SNAPSHOT")
	}
	return nil
}
