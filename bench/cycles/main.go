// Command cycles runs the real planner for the benchmarks, so that they have the problems that dayahead run solves.
//
//	cycles site FILE FOLDER              one cycle and some what-ifs on a recorded site
//	cycles scenario NAME SEED FOLDER     the first cycles of five-sites or budgets, as the demo runs them
//	cycles starts MODE SEED              three days of five-sites in shadow or autonomous mode: how well starts are forecast
//
// The first two write the first cycle's snapshot to FOLDER/snapshot.json, and their measurements as JSON to standard output.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"dayahead/model"
)

// measurements has the seconds and the gap of each cycle, and the seconds of each what-if.
type measurements struct {
	Cycles  []float64 `json:"cycles"`
	Gaps    []float64 `json:"gaps"`
	WhatIfs []float64 `json:"what_ifs"`
	// CycleMegabytes is the most memory that the process had before its first what-if.
	CycleMegabytes float64 `json:"cycle_megabytes"`
}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "cycles:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 3 && args[0] == "starts" && (args[1] == "shadow" || args[1] == "autonomous") {
		seed, err := strconv.ParseUint(args[2], 10, 64)
		if err != nil {
			return fmt.Errorf("the seed: %w", err)
		}
		h, err := measureStarts(ctx, args[1] == "autonomous", seed)
		if err == nil {
			_, err = fmt.Printf("%s; %d have not started\n", h, h.NotStarted)
		}
		return err
	}
	m, snapshot, err := measure(ctx, args)
	if err != nil {
		return err
	}
	text, err := json.Marshal(snapshot)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(args[len(args)-1], "snapshot.json"), text, 0o600); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(m)
}

func measure(ctx context.Context, args []string) (measurements, *model.Snapshot, error) {
	switch {
	case len(args) == 3 && args[0] == "site":
		return measureSite(ctx, args[1])
	case len(args) == 4 && args[0] == "scenario":
		seed, err := strconv.ParseUint(args[2], 10, 64)
		if err != nil {
			return measurements{}, nil, fmt.Errorf("the seed: %w", err)
		}
		return measureScenario(ctx, args[1], seed)
	}
	return measurements{}, nil, errors.New("give site FILE FOLDER, scenario NAME SEED FOLDER, or starts MODE SEED")
}
