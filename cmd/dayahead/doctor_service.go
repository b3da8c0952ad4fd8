package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"dayahead/adapters/prometheus"
	"dayahead/cmd/dayahead/internal/config"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/web"
)

// checkStore neither creates nor upgrades it, since an older sidecar may be running.
func (e *examination) checkStore(ctx context.Context, c *config.Config) {
	var store planner.StoreCondition
	location, err := c.StoreLocation()
	if err == nil {
		store, err = planner.InspectStore(ctx, location)
	}
	holds := fmt.Sprintf("%s can be written, and holds %s in %s", store.Name, count(store.Cycles, "cycle"), humanize.Bytes(uint64(store.Bytes)))
	switch {
	case err != nil:
		e.add("store", model.HealthFailed, err.Error(), "mend that, or change store in the configuration")
	case store.Schema == 0:
		e.add("store", model.HealthOK, store.Name+" can be created", "")
	case store.Schema < store.Known:
		e.add("store", model.HealthWarning, fmt.Sprintf("%s; dayahead run will upgrade its schema from version %d to %d", holds, store.Schema, store.Known),
			"run dayahead backup first, since an older Dayahead cannot open it afterwards")
	default:
		e.add("store", model.HealthOK, holds, "")
		if err := e.checkStored(ctx, c); err != nil {
			e.add("store", model.HealthWarning, err.Error(), "")
		}
	}
}

// checkStored reads what a sidecar would at its start.
func (e *examination) checkStored(ctx context.Context, c *config.Config) error {
	p, err := openPlanner(ctx, c)
	if err != nil {
		return err
	}
	halt, errHalt := p.Halted(ctx)
	if halt != nil {
		e.add("steering", model.HealthWarning, describeHalt(halt), "")
	}
	if _, err = p.LatestPlanned(ctx); errors.Is(err, planner.ErrNoCycle) {
		err = nil
	}
	return errors.Join(errHalt, err, p.Close())
}

// checkPage reads the secrets of the pages too. It tells the webhook nothing.
func (e *examination) checkPage(pages web.Config, address string) {
	if _, err := web.New(web.Options{Config: pages}); err != nil {
		e.add("page", model.HealthFailed, err.Error(), "")
		return
	}
	listener, err := pages.Listen(address)
	if err == nil {
		err = listener.Close()
	}
	if err != nil {
		e.add("page", model.HealthWarning, err.Error(), "this is as it should be if dayahead run is serving it")
		return
	}
	e.add("page", model.HealthOK, address+" is free", "")
}

// checkMeters only warns, since a plan needs no Prometheus.
func (e *examination) checkMeters(ctx context.Context, clusters []planner.Cluster) {
	for _, cluster := range clusters {
		meter, ok := cluster.Meter.(*prometheus.Meter)
		if !ok {
			continue
		}
		gpus, err := meter.Check(ctx, time.Now())
		check := model.Checkup{Name: "prometheus", Verdict: model.HealthOK, Detail: "it has the use of " + count(gpus, "GPU")}
		if err != nil {
			check.Verdict, check.Detail, check.Remedy = model.HealthWarning, err.Error(), "plans are made all the same, but no idle GPUs are found by it"
		}
		e.Checks = append(e.Checks, finding{cluster.Name, check})
	}
}
