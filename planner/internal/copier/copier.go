// Package copier brings datasets to sites by the site's own command.
//
// The store holds every copy's state, so a restart loses nothing but the attempt under way.
// It has no timer: a copy that waits for its next attempt begins at a later Advance.
package copier

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

// Copier is safe for concurrent use. Only one may advance the copies of a store.
type Copier struct {
	config   Config
	datasets map[string]model.Dataset
	store    *store.Store

	// alive ends with Stop, and the commands with it.
	alive    context.Context
	stop     context.CancelFunc
	attempts sync.WaitGroup

	mu      sync.Mutex
	running map[route]bool
	// unreported is what went wrong with the store after an attempt.
	unreported error
}

type route struct{ dataset, site string }

// New returns a copier for the configured datasets, which are the only ones that it copies.
func New(config Config, datasets map[string]model.Dataset, s *store.Store) *Copier {
	c := &Copier{config: config, datasets: datasets, store: s, running: map[route]bool{}}
	c.alive, c.stop = context.WithCancel(context.Background())
	return c
}

// Stop ends the commands that run. Their copies begin again at the next Advance, of any copier.
func (c *Copier) Stop() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.attempts.Wait()
}

// Copies returns those that count at a time: under way, still remembered, or still closing their site.
func (c *Copier) Copies(ctx context.Context, now time.Time) ([]store.Copy, error) {
	if len(c.datasets) == 0 {
		return nil, nil
	}
	all, err := c.store.Copies(ctx)
	return slices.DeleteFunc(all, func(row store.Copy) bool {
		age := model.Duration(now.Sub(row.Since))
		return len(c.datasets[row.Dataset].Sites) == 0 ||
			row.State == store.CopyDone && age >= c.config.Remember || row.State == store.CopyFailed && age >= c.config.ClosedFor
	}), err
}

// Has reports whether a dataset is at a site or on its way. It fails if it cannot be brought there now.
func (c *Copier) Has(ctx context.Context, dataset, site string, now time.Time) (bool, error) {
	sources := c.datasets[dataset].Sites
	if len(sources) == 0 {
		return false, fmt.Errorf("dataset %q is not in the configuration, so it is not copied", dataset)
	}
	copies, err := c.Copies(ctx, now)
	i := slices.IndexFunc(copies, func(row store.Copy) bool { return row.Dataset == dataset && row.Site == site })
	switch {
	case err != nil:
		return false, err
	case slices.Contains(sources, site):
		return true, nil
	case i >= 0 && copies[i].State == store.CopyFailed:
		return false, fmt.Errorf("site %s is closed to dataset %s, since its copy failed: %s", site, dataset, copies[i].Cause)
	}
	return i >= 0, nil
}

// Request queues a copy, unless the dataset is at the site or on its way, and begins it if it may.
func (c *Copier) Request(ctx context.Context, dataset, site string, now time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if has, err := c.Has(ctx, dataset, site, now); has || err != nil {
		return err
	}
	if err := c.store.PutCopy(ctx, store.Copy{Dataset: dataset, Site: site, State: store.CopyQueued, Since: now}); err != nil {
		return err
	}
	return c.begin(ctx, now)
}

// Advance begins the copies that are due, and those that a restart cut off.
func (c *Copier) Advance(ctx context.Context, now time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.alive.Err() != nil {
		c.alive, c.stop = context.WithCancel(context.Background())
	}
	err := errors.Join(c.unreported, c.begin(ctx, now))
	c.unreported = nil
	return err
}

// Command returns that of a copy's attempt, counted from zero. Attempts take the dataset's sites in turn.
func (c *Copier) Command(dataset, site string, attempt int) []string {
	sources := c.datasets[dataset].Sites
	if len(sources) == 0 {
		return nil
	}
	fill := strings.NewReplacer("{dataset}", dataset, "{from}", sources[attempt%len(sources)], "{to}", site)
	command := make([]string, len(c.config.Command))
	for i, word := range c.config.Command {
		command[i] = fill.Replace(word)
	}
	return command
}

// begin needs the lock.
func (c *Copier) begin(ctx context.Context, now time.Time) error {
	if c.alive.Err() != nil || len(c.config.Command) == 0 {
		return nil //nolint:nilerr // Being stopped is no failure.
	}
	copies, err := c.Copies(ctx, now)
	if err != nil {
		return err
	}
	for _, row := range copies {
		due := row.State == store.CopyRunning || row.State == store.CopyQueued && !row.Since.After(now)
		if !due || c.running[route{row.Dataset, row.Site}] || len(c.running) >= c.config.Parallel {
			continue
		}
		row.State, row.Since = store.CopyRunning, now
		if err := c.store.PutCopy(ctx, row); err != nil {
			return err
		}
		c.running[route{row.Dataset, row.Site}] = true
		alive := c.alive
		c.attempts.Go(func() { c.attempt(alive, row) })
	}
	return nil
}

func (c *Copier) attempt(alive context.Context, row store.Copy) {
	began := time.Now()
	err := run(alive, c.Command(row.Dataset, row.Site, row.Failures), time.Duration(c.config.Timeout))
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.running, route{row.Dataset, row.Site})
	if err != nil && alive.Err() != nil {
		return // Being stopped is no failure.
	}
	now := row.Since.Add(time.Since(began))
	row.State, row.Since = store.CopyDone, now
	if err != nil {
		row.State, row.Failures, row.Cause = store.CopyFailed, row.Failures+1, err.Error()
		if row.Failures < c.config.Attempts {
			row.State, row.Since = store.CopyQueued, now.Add(time.Duration(c.config.Backoff)<<(row.Failures-1))
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err = c.store.PutCopy(ctx, row); err == nil {
		err = c.begin(ctx, now)
	}
	c.unreported = errors.Join(c.unreported, err)
}
