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

// Term is the time for which a process leads. On PostgreSQL it lasts while the process renews its lease, a row in the
// table leader. A Term is safe for concurrent use.
type Term struct {
	// Number is one more than that of the term before, whoever had it. It is zero on SQLite.
	Number int64
	store  *Store
	// alive is cancelled, by end, when the term is over. windingUp is cancelled, by windUp, some seconds earlier if the lease
	// cannot be renewed, and otherwise together with alive.
	alive, windingUp context.Context
	end, windUp      context.CancelCauseFunc
	// began and beganUptime are the same moment, by Go's clock and by uptime, a clock that cannot be set.
	began       time.Time
	beganUptime time.Duration
	// endsAtUptime is the uptime at which the term ends unless it is renewed. It is zero for a term without a lease.
	endsAtUptime atomic.Int64
	// hasStandby is set if a follower stood by at the last renewal.
	hasStandby atomic.Bool
	// release gives up the lease or the lock file.
	release func()
}

func newTerm(s *Store) *Term {
	t := &Term{store: s, began: time.Now(), beganUptime: uptime(), release: func() {}}
	t.alive, t.end = context.WithCancelCause(context.Background())
	t.windingUp, t.windUp = context.WithCancelCause(t.alive)
	return t
}

// WindingUp returns a context that ends, with the cause, once the leader should wind up:
// stop its work, and use the rest of its term for its last writes.
func (t *Term) WindingUp() context.Context { return t.windingUp }

// HasStandby reports whether a follower stood by at the last renewal.
func (t *Term) HasStandby() bool { return t.hasStandby.Load() && t.windingUp.Err() == nil }

// Resign ends the term, and lets another begin at once. If the store cannot be told, the lease runs out.
func (t *Term) Resign() {
	t.end(ErrDeposed)
	t.release()
}

var errRanOut = fmt.Errorf("%w, since its lease has run out", ErrDeposed)

// check returns why the term is over, or nil if it is not. It reads the clock itself, since after a freeze of the process
// the next write could come before a timer has fired.
func (t *Term) check() error {
	if until := t.endsAtUptime.Load(); until != 0 && uptime() >= time.Duration(until) {
		t.end(errRanOut)
	}
	return context.Cause(t.alive)
}

// keepLease starts to renew the lease in the background, until the term winds up or ends.
func (t *Term) keepLease() {
	t.endsAtUptime.Store(int64(t.beganUptime + stopAfter))
	endTimer := time.AfterFunc(stopAfter-time.Since(t.began), func() { t.end(errRanOut) })
	var renewing sync.WaitGroup
	renewing.Go(func() {
		lastRenewed := t.began
		for sleep(t.windingUp, renewEvery) == nil && t.check() == nil {
			sent, sentUptime := time.Now(), uptime()
			switch err := t.renew(); {
			case err == nil:
				lastRenewed = sent
				t.endsAtUptime.Store(int64(sentUptime + stopAfter))
				endTimer.Reset(stopAfter - time.Since(sent))
			case errors.Is(err, sql.ErrNoRows):
				t.end(fmt.Errorf("%w, since another has taken over", ErrDeposed))
			case time.Since(lastRenewed) >= windUpAfter:
				t.windUp(fmt.Errorf("%w, since its lease cannot be renewed: %w", ErrDeposed, t.store.wrap(err)))
			}
		}
	})
	t.release = func() {
		renewing.Wait()
		endTimer.Stop()
		ctx, cancel := context.WithTimeout(context.Background(), resignTimeout)
		defer cancel()
		_, _ = t.store.db.ExecContext(ctx, `UPDATE leader SET holder = '' WHERE term = $1 AND holder = $2`, t.Number, t.store.election.name())
	}
}

// renew renews the lease once. It returns sql.ErrNoRows if another process has taken over.
func (t *Term) renew() error {
	ctx, cancel := context.WithTimeout(t.windingUp, renewTimeout)
	defer cancel()
	var hasStandby bool
	err := t.store.db.QueryRowContext(ctx, `UPDATE leader SET renewed = `+databaseClock+` WHERE term = $1 AND holder = $2
		RETURNING abs(renewed - awaited) < $3`, t.Number, t.store.election.name(), standbyLasts.Milliseconds()).Scan(&hasStandby)
	t.hasStandby.Store(hasStandby)
	return err
}

// sleep waits for a duration, or until the context ends. It returns the context's error.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
