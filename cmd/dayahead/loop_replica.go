package main

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"dayahead/planner"
	"dayahead/web"
)

// serve leads whenever it can, and otherwise follows, until the context ends.
func (l *loop) serve(ctx context.Context, clusters []planner.Cluster) error {
	// A follower that has heard of no leader for longer than a lease tells the webhook itself.
	const unheard = 15 * time.Second
	told, heard := "", time.Now()
	for {
		led := false
		err := l.planner.Lead(ctx, func(ctx context.Context) error {
			led, told = true, ""
			return l.lead(ctx, clusters)
		}, leaving(clusters))
		if errors.Is(err, planner.ErrStoreInUse) || led && ctx.Err() != nil {
			return err
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // A shutdown is no failure.
		}
		if led {
			l.log.Warn("no longer leading", "cause", err)
			continue
		}
		following := errors.Is(err, planner.ErrFollower)
		if following {
			l.follow(ctx)
			heard = time.Now()
		} else {
			l.board.change(func(s *web.Status) {
				if s.Failure = err; time.Since(heard) > unheard {
					s.Role = web.Lapsed
				}
			})
		}
		if text := err.Error(); text != told {
			if told = text; following {
				l.log.Info("following", "cause", err)
			} else {
				l.log.Error("not leading, so nothing is planned or written", "cause", err)
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}

// lead says that it has stopped leading at once, even if a step takes longer to end.
func (l *loop) lead(ctx context.Context, clusters []planner.Cluster) error {
	l.log.Info("leading")
	l.board.change(func(s *web.Status) { s.Role = web.Leader })
	ctx, cancel := context.WithCancel(ctx)
	var lapsing sync.WaitGroup
	defer lapsing.Wait()
	defer cancel()
	lapsing.Go(func() {
		<-ctx.Done()
		l.board.change(func(s *web.Status) { s.Role = web.Lapsed })
	})
	l.steering = newSteeringLog(ctx, l.planner, l.log)
	defer watch(ctx, l.planner, clusters, l.log)()
	return l.run(ctx)
}

// follow shows the leader's last cycle.
func (l *loop) follow(ctx context.Context) {
	status := web.Status{Role: web.Follower, Cycle: l.board.Status().Cycle}
	if status.Failure = l.planner.Follow(ctx); status.Failure == nil {
		if planned, err := l.planner.LatestPlanned(ctx); err == nil && planned.Snapshot != nil && planned.Plan != nil {
			status.Cycle = planned
		}
		if latest, err := l.planner.Latest(ctx); err == nil && !latest.Planned {
			status.Failure = errors.New(strings.Join(latest.Errors, "\n"))
		}
	}
	status.Next = l.planner.NextCycle()
	l.board.post(status)
}
