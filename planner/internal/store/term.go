package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// A leader times itself from before its last renewal was sent, by a clock that is never set. So it has
// stopped by the time that the database lets another take over.
const (
	renewEvery = time.Second
	fadesAfter = 7 * time.Second
	endsAfter  = 11 * time.Second
	lease      = 12 * time.Second
)

// Term is the time for which a process leads. It is safe for concurrent use.
type Term struct {
	// Number is one more than that of the term before, whoever had it. It is zero on SQLite.
	Number int64
	store  *Store
	// fading ends some seconds before lasting if the lease cannot be renewed, and otherwise with it.
	lasting, fading context.Context
	end, fade       context.CancelCauseFunc
	began           time.Time
	// beganUp is the uptime at began, and until that at which the term ends, or zero if it has no lease.
	beganUp time.Duration
	until   atomic.Int64
	awaited atomic.Bool
	release func()
}

func newTerm(s *Store) *Term {
	t := &Term{store: s, began: time.Now(), beganUp: uptime(), release: func() {}}
	t.lasting, t.end = context.WithCancelCause(context.Background())
	t.fading, t.fade = context.WithCancelCause(t.lasting)
	return t
}

// Fading returns a context that ends, with the cause, once the leader should wind up.
func (t *Term) Fading() context.Context { return t.fading }

// Awaited reports whether a follower stood by at the last renewal.
func (t *Term) Awaited() bool { return t.awaited.Load() && t.fading.Err() == nil }

// Resign ends the term, and lets another begin at once. If the store cannot be told, the lease runs out.
func (t *Term) Resign() {
	t.end(ErrDeposed)
	t.release()
}

var errRanOut = fmt.Errorf("%w, since its lease has run out", ErrDeposed)

// check does not wait for a timer, which after a freeze may fire later than the next write is made.
func (t *Term) check() error {
	if until := t.until.Load(); until != 0 && uptime() >= time.Duration(until) {
		t.end(errRanOut)
	}
	return context.Cause(t.lasting)
}

// keep renews the lease until the term fades.
func (t *Term) keep() {
	t.until.Store(int64(t.beganUp + endsAfter))
	ending := time.AfterFunc(endsAfter-time.Since(t.began), func() { t.end(errRanOut) })
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for renewed := t.began; sleep(t.fading, renewEvery) == nil && t.check() == nil; {
			sent, sentUp := time.Now(), uptime()
			switch err := t.renew(); {
			case err == nil:
				renewed = sent
				t.until.Store(int64(sentUp + endsAfter))
				ending.Reset(endsAfter - time.Since(sent))
			case errors.Is(err, sql.ErrNoRows):
				t.end(fmt.Errorf("%w, since another has taken over", ErrDeposed))
			case time.Since(renewed) >= fadesAfter:
				t.fade(fmt.Errorf("%w, since its lease cannot be renewed: %w", ErrDeposed, t.store.wrap(err)))
			}
		}
	})
	t.release = func() {
		renewing.Wait()
		ending.Stop()
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		_, _ = t.store.db.ExecContext(ctx, `UPDATE leader SET holder = '' WHERE term = $1 AND holder = $2`, t.Number, t.store.candidacy.name())
	}
}

func (t *Term) renew() error {
	// A connection that has gone silent is given up in time to try another.
	ctx, cancel := context.WithTimeout(t.fading, fadesAfter/2-renewEvery/2)
	defer cancel()
	var awaited bool
	err := t.store.db.QueryRowContext(ctx, `UPDATE leader SET renewed = `+clock+` WHERE term = $1 AND holder = $2
		RETURNING abs(renewed - awaited) < $3`, t.Number, t.store.candidacy.name(), (2 * renewEvery).Milliseconds()).Scan(&awaited)
	t.awaited.Store(awaited)
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// WhileLeading returns a context that also ends with the present term, if Lead has been called.
func (s *Store) WhileLeading(ctx context.Context) (context.Context, context.CancelFunc) {
	t := s.candidacy.term.Load()
	if t == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(t.lasting, func() { cancel(context.Cause(t.lasting)) })
	return &leading{ctx, t, cancel}, func() {
		stop()
		cancel(nil)
	}
}

// leading is a context that checks its term whenever it is asked, as it is before any command or request.
type leading struct {
	context.Context
	term   *Term
	cancel context.CancelCauseFunc
}

func (l *leading) check() {
	if err := l.term.check(); err != nil {
		l.cancel(err)
	}
}

func (l *leading) Done() <-chan struct{} {
	l.check()
	return l.Context.Done()
}

func (l *leading) Err() error {
	l.check()
	return l.Context.Err()
}

// Value is the one question that reaches it through the contexts made from it. net/http asks before each request.
func (l *leading) Value(key any) any {
	l.check()
	return l.Context.Value(key)
}
