// Package web serves the plan, as pages and as a JSON API. All it needs is embedded.
// A request never reaches a scheduler: what it decides is stored, for the planner to take up.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"dayahead/planner"
	"dayahead/shadow"
	"dayahead/web/internal/access"
)

// Limits on what readers can make the server do at once.
const (
	mostBodyBytes = 64 << 10
	mostWhatIfs   = 2
	mostWhys      = 2
	mostStreams   = 500
)

// Options are what a server shows, and to whom.
type Options struct {
	Config Config
	// Status is called from many goroutines, and must not wait for a cycle.
	Status  func() Status
	Planner *planner.Planner
	Mode    planner.Mode
	// Fictional labels the fleet and its jobs as made up and simulated.
	Fictional bool
	// Now is the planner's clock. Nil means the real one.
	Now func() time.Time
	// Log may be nil.
	Log *slog.Logger
}

// Server answers requests, and tells the webhook.
type Server struct {
	options Options
	gate    *access.Gate
	shelf   shelf
	report  *shadow.Reporter
	metrics *metrics
	// inbox is what the store said last, so that no reader of the status waits for it.
	inbox atomic.Pointer[inbox]

	whatIfs, whys, decoding, streams *semaphore.Weighted
}

// New reads the tokens and the webhook's URL.
func New(o Options) (*Server, error) {
	gate, err := access.NewGate(o.Config.Tokens, o.Config.Proxy)
	if err = errors.Join(err, o.Config.readWebhook()); err != nil {
		return nil, err
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	s := &Server{
		options: o, gate: gate, report: shadow.NewReporter(o.Planner, time.Local),
		whatIfs: semaphore.NewWeighted(mostWhatIfs), whys: semaphore.NewWeighted(mostWhys),
		decoding: semaphore.NewWeighted(1), streams: semaphore.NewWeighted(mostStreams),
	}
	s.inbox.Store(&inbox{})
	s.metrics = newMetrics(s)
	return s, nil
}

// Serve answers requests until the context ends, which is no error, and closes the listener.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	background.Go(func() { repeat(ctx, time.Second, s.surviving(s.readInbox)) })
	if s.options.Config.Webhook != "" {
		background.Go(func() { repeat(ctx, time.Second, s.surviving(newWebhook(s).tell)) })
	}
	server := &http.Server{
		Handler:           s.routes(),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(s.options.Log.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: 10 * time.Second,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    mostBodyBytes,
	}
	background.Go(func() {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if server.Shutdown(grace) != nil {
			_ = server.Close()
		}
	})
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// surviving logs a panic of work in the background, which would otherwise end the steering too.
func (s *Server) surviving(work func(context.Context)) func(context.Context) {
	var told sync.Once
	return func(ctx context.Context) {
		defer func() {
			if cause := recover(); cause != nil {
				told.Do(func() {
					s.options.Log.Error("panic, which is a bug in Dayahead", "cause", cause, "stack", string(debug.Stack()))
				})
			}
		}()
		work(ctx)
	}
}

// repeat works at once, and then at an interval until the context ends.
func repeat(ctx context.Context, interval time.Duration, work func(context.Context)) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		work(ctx)
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}
