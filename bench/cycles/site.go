package main

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"dayahead/model"
	"dayahead/planner"
)

// site is one read of a cluster, and the time of that read.
type site struct {
	At    time.Time   `json:"at"`
	State model.State `json:"state"`
}

// Read implements planner.Reader.
func (s *site) Read(context.Context, time.Time) (model.State, error) { return s.State, nil }

func loadSite(path string) (*site, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s := &site{}
	if err := json.NewDecoder(unzipped).Decode(s); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// measureSite runs a first cycle with the default configuration, and asks when jobs of three sizes would start.
func measureSite(ctx context.Context, path string) (m measurements, snapshot *model.Snapshot, err error) {
	s, err := loadSite(path)
	if err != nil {
		return m, nil, err
	}
	config := planner.DefaultConfig()
	p, err := planner.New(ctx, config, planner.InMemory, planner.Cluster{Name: s.State.Cluster, Reader: s})
	if err != nil {
		return m, nil, err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	began := time.Now()
	if _, err := p.Step(ctx, s.At); err != nil {
		return m, nil, err
	}
	m.Cycles = append(m.Cycles, time.Since(began).Seconds())
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		return m, nil, err
	}
	m.CycleMegabytes = float64(usage.Maxrss) / 1024 // Linux counts in KiB.
	cycle, err := p.LatestPlanned(ctx)
	if err != nil {
		return m, nil, err
	}
	m.Gaps = append(m.Gaps, cycle.Plan.Gap())
	for _, gpus := range []int{1, 8, 64} {
		began := time.Now()
		if _, err := p.WhatIf(ctx, planner.Question{Submit: &planner.NewJob{GPUs: gpus, Limit: model.Duration(4 * time.Hour)}}); err != nil {
			return m, nil, err
		}
		m.WhatIfs = append(m.WhatIfs, time.Since(began).Seconds())
	}
	return m, cycle.Snapshot, err
}
