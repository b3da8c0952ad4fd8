package daemon

import (
	"context"
	"errors"
	"net"
	"sync"

	"golang.org/x/sync/errgroup"

	"dayahead/planner"
	"dayahead/web"
)

// SharedStatus passes the latest status from the goroutine that plans to those that serve the web pages.
// Its zero value is ready to use.
type SharedStatus struct {
	mu     sync.Mutex
	status web.Status
}

// Get returns the latest status.
func (s *SharedStatus) Get() web.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

// Set replaces the status.
func (s *SharedStatus) Set(status web.Status) { s.update(func(old *web.Status) { *old = status }) }

// ShowStanding puts the planner's present plan in the status. Call it after each step, since a tick may replan or forecast anew.
func (s *SharedStatus) ShowStanding(ctx context.Context, p *planner.Planner) {
	standing, _ := p.Standing(ctx) // After an error the pages show the cycle's own plan.
	s.update(func(status *web.Status) { status.Standing = standing })
}

func (s *SharedStatus) update(edit func(*web.Status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.status)
}

// ServeDuring serves the web pages until the context ends, and meanwhile calls work. An error of either ends
// the other, and it waits for both. The pages stay up if work returns nil.
func ServeDuring(ctx context.Context, listener net.Listener, o web.Options, work func(context.Context) error) error {
	server, err := web.New(o)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Serve(ctx, listener) })
	group.Go(func() error { return work(ctx) })
	return group.Wait()
}
