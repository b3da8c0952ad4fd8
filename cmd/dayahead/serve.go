package main

import (
	"context"
	"net"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"dayahead/web"
)

// board is the [web.Source] that run and demo post their latest status to.
type board struct{ status atomic.Pointer[web.Status] }

func newBoard(first web.Status) *board {
	b := new(board)
	b.post(first)
	return b
}

func (b *board) post(status web.Status) { b.status.Store(&status) }

// Status implements [web.Source].
func (b *board) Status() web.Status { return *b.status.Load() }

// serveDuring serves the page until the context ends, and meanwhile does the work. It waits for both.
func serveDuring(ctx context.Context, listener net.Listener, b *board, work func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return web.Serve(ctx, listener, b) })
	group.Go(func() error { return work(ctx) })
	return group.Wait()
}

func pageURL(listener net.Listener) string { return "http://" + listener.Addr().String() + "/" }
