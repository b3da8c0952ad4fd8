// Package copier copies datasets between sites, by running a command that the site configures, such as rclone.
//
// The store holds every copy's state, so a restart loses nothing but the attempt under way.
// The package has no timer: a copy that waits for its next attempt begins at a later [Copier.Advance].
// Start reading at [Copier.Request].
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

// Copier runs the copies that are recorded in a store. It is safe for concurrent use. Only one Copier at a time may run a store's copies.
type Copier struct {
	config   Config
	datasets map[string]model.Dataset
	store    *store.Store

	// alive is the context of the commands. Stop cancels it, and the next Advance makes a new one.
	alive    context.Context
	stop     context.CancelFunc
	attempts sync.WaitGroup

	mu sync.Mutex
	// running has the copies whose command runs in this process.
	running map[route]bool
	// unreported has the errors from storing the results of attempts, which run in the background. The next Advance returns them.
	unreported error
}

// route identifies a copy: a dataset and the site that it goes to.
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

// Copies returns the copies of configured datasets that matter now: those that are queued or running, those that finished
// less than config.Remember ago, and those that failed less than config.ClosedFor ago.
func (c *Copier) Copies(ctx context.Context, now time.Time) ([]store.Copy, error) {
	if len(c.datasets) == 0 {
		return nil, nil
	}
	all, err := c.store.Copies(ctx)
	return slices.DeleteFunc(all, func(row store.Copy) bool {
		age := model.Duration(now.Sub(row.Since))
		configured := len(c.datasets[row.Dataset].Sites) > 0
		expired := row.State == store.CopyDone && age >= c.config.Remember || row.State == store.CopyFailed && age >= c.config.ClosedFor
		return !configured || expired
	}), err
}

// Has reports whether a dataset is at a site or on its way. It returns an error if the dataset is not configured,
// or if its copy to that site has failed recently.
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

// Request queues a copy, unless the dataset is at the site or on its way, and begins it if fewer than config.Parallel run.
func (c *Copier) Request(ctx context.Context, dataset, site string, now time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if has, err := c.Has(ctx, dataset, site, now); has || err != nil {
		return err
	}
	if err := c.store.PutCopy(ctx, store.Copy{Dataset: dataset, Site: site, State: store.CopyQueued, Since: now}); err != nil {
		return err
	}
	return c.beginDue(ctx, now)
}

// Advance begins the copies that are due, and those that a restart cut off.
func (c *Copier) Advance(ctx context.Context, now time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.alive.Err() != nil {
		c.alive, c.stop = context.WithCancel(context.Background())
	}
	err := errors.Join(c.unreported, c.beginDue(ctx, now))
	c.unreported = nil
	return err
}

// Command returns the program and arguments for one attempt at a copy. The first attempt is 0. Each attempt copies from the next
// of the dataset's sites. It returns nil for a dataset that is not configured.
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

// beginDue starts the commands of the copies that are due, up to config.Parallel at once. The caller must hold c.mu.
func (c *Copier) beginDue(ctx context.Context, now time.Time) error {
	if c.alive.Err() != nil || len(c.config.Command) == 0 {
		return nil //nolint:nilerr // Being stopped is no failure.
	}
	copies, err := c.Copies(ctx, now)
	if err != nil {
		return err
	}
	for _, row := range copies {
		// A copy that the store has as running, but this process does not, was cut off by a restart.
		due := row.State == store.CopyRunning || row.State == store.CopyQueued && !row.Since.After(now)
		if !due || c.running[route{row.Dataset, row.Site}] || len(c.running) >= c.config.Parallel {
			continue
		}
		row.State = store.CopyRunning
		row.Since = now
		if err := c.store.PutCopy(ctx, row); err != nil {
			return err
		}
		c.running[route{row.Dataset, row.Site}] = true
		alive := c.alive
		c.attempts.Go(func() { c.attempt(alive, row) })
	}
	return nil
}

// attempt runs a copy's command once, stores the result, and begins the copies that waited for it to end.
func (c *Copier) attempt(alive context.Context, row store.Copy) {
	began := time.Now()
	err := run(alive, c.Command(row.Dataset, row.Site, row.Failures), time.Duration(c.config.Timeout))
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.running, route{row.Dataset, row.Site})
	if err != nil && alive.Err() != nil {
		return // Being stopped is no failure.
	}
	// Times are by the planner's clock, which may be a simulated one.
	now := row.Since.Add(time.Since(began))
	row.State = store.CopyDone
	row.Since = now
	if err != nil {
		row.State = store.CopyFailed
		row.Failures++
		row.Cause = err.Error()
		if row.Failures < c.config.Attempts {
			row.State = store.CopyQueued
			row.Since = now.Add(time.Duration(c.config.Backoff) << (row.Failures - 1))
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	if err = c.store.PutCopy(ctx, row); err == nil {
		err = c.beginDue(ctx, now)
	}
	c.unreported = errors.Join(c.unreported, err)
}
