package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"dayahead/adapters/prometheus"
	"dayahead/cmd/dayahead/internal/config"
	"dayahead/cmd/dayahead/internal/connect"
	"dayahead/cmd/dayahead/internal/render"
	"dayahead/model"
	"dayahead/planner"
	"dayahead/web"
)

// checkStore checks that the store can be written, or created. It neither creates nor upgrades the store, since an
// older sidecar may be running on it.
func (r *Report) checkStore(ctx context.Context, c *config.Config) {
	var store planner.StoreCondition
	location, err := c.StoreLocation()
	if err == nil {
		store, err = planner.InspectStore(ctx, location)
	}
	description := fmt.Sprintf("%s can be written, and holds %s in %s",
		store.Name, render.Count(store.Cycles, "cycle"), humanize.Bytes(uint64(store.Bytes)))
	switch {
	case err != nil:
		r.add("store", model.HealthFailed, err.Error(), "mend that, or change store in the configuration")
	case store.Schema == 0: // The store does not exist yet.
		r.add("store", model.HealthOK, store.Name+" can be created", "")
	case store.Schema < store.Known: // Known is this program's version of the schema.
		r.add("store", model.HealthWarning,
			fmt.Sprintf("%s; dayahead run will upgrade its schema from version %d to %d", description, store.Schema, store.Known),
			"run dayahead backup first, since an older Dayahead cannot open it afterwards")
	default:
		r.add("store", model.HealthOK, description, "")
		if err := r.checkStoredState(ctx, c); err != nil {
			r.add("store", model.HealthWarning, err.Error(), "")
		}
	}
}

// checkStoredState reads what a sidecar reads at its start: whether steering is halted, and the last plan.
func (r *Report) checkStoredState(ctx context.Context, c *config.Config) error {
	p, err := connect.OpenOrCreateStore(ctx, c)
	if err != nil {
		return err
	}
	halt, errHalt := p.Halted(ctx)
	if halt != nil {
		r.add("steering", model.HealthWarning, render.DescribeHalt(halt), "")
	}
	if _, err = p.LatestPlanned(ctx); errors.Is(err, planner.ErrNoCycle) {
		err = nil
	}
	return errors.Join(errHalt, err, p.Close())
}

// checkPage checks that the web pages' tokens, certificate and webhook URL can be read, and that their address is free.
// It posts nothing to the webhook.
func (r *Report) checkPage(pages web.Config, address string) {
	if _, err := web.New(web.Options{Config: pages}); err != nil {
		r.add("page", model.HealthFailed, err.Error(), "")
		return
	}
	listener, err := pages.Listen(address)
	if err == nil {
		err = listener.Close()
	}
	if err != nil {
		r.add("page", model.HealthWarning, err.Error(), "an address in use is as it should be if dayahead run is serving it; any other fault will stop dayahead run")
		return
	}
	r.add("page", model.HealthOK, address+" is free", "")
}

// checkMeters asks each cluster's Prometheus for the use of its GPUs. A failure is only a warning, since a plan needs
// no Prometheus.
func (r *Report) checkMeters(ctx context.Context, clusters []planner.Cluster) {
	for _, cluster := range clusters {
		meter, ok := cluster.Meter.(*prometheus.Meter)
		if !ok {
			continue
		}
		gpus, err := meter.Check(ctx, time.Now())
		check := model.Checkup{Name: "prometheus", Verdict: model.HealthOK, Detail: "it has the use of " + render.Count(gpus, "GPU")}
		if err != nil {
			check.Verdict = model.HealthWarning
			check.Detail = err.Error()
			check.Remedy = "plans are made all the same, but no idle GPUs are found by it"
		}
		r.Checks = append(r.Checks, Finding{cluster.Name, check})
	}
}
