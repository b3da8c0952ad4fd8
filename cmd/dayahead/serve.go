package main

import (
	"context"
	"errors"
	"net"
	"sync"

	"golang.org/x/sync/errgroup"

	"dayahead/planner"
	"dayahead/web"
)

// board is where run and demo post their latest status, for the pages.
type board struct {
	mu     sync.Mutex
	status web.Status
}

func newBoard(first web.Status) *board { return &board{status: first} }

func (b *board) post(status web.Status) { b.change(func(s *web.Status) { *s = status }) }

func (b *board) change(edit func(*web.Status)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit(&b.status)
}

func (b *board) Status() web.Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.status
}

// boldestMode is the furthest that Dayahead may go with any kind of action on any cluster.
func boldestMode(clusters []planner.Cluster) planner.Mode {
	boldest := planner.Shadow
	for _, cluster := range clusters {
		for _, mode := range cluster.Modes {
			if cluster.Writer != nil && mode != planner.Shadow && boldest != planner.Autonomous {
				boldest = mode
			}
		}
	}
	return boldest
}

// serveDuring serves the pages until the context ends, and meanwhile does the work. It waits for both.
func serveDuring(ctx context.Context, listener net.Listener, o web.Options, work func(context.Context) error) error {
	server, err := web.New(o)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Serve(ctx, listener) })
	group.Go(func() error { return work(ctx) })
	return group.Wait()
}
