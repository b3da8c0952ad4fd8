package store

import (
	"context"
)

// WhileLeading returns a context that ends with ctx, or as soon as this process is not the leader. In a follower it
// has ended already. If Lead was never called, there is no election, and the result is ctx itself.
func (s *Store) WhileLeading(ctx context.Context) (context.Context, context.CancelFunc) {
	t := s.election.term.Load()
	if t == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(t.alive, func() { cancel(context.Cause(t.alive)) })
	return &leadingContext{ctx, t, cancel}, func() {
		stop()
		cancel(nil)
	}
}

// leadingContext checks whether its term is over at each call of Done, Err or Value. A timer alone would not do: when
// a suspended process wakes, other code may run before the timer fires. os/exec and net/http call one of these methods
// before they start a command or send a request, so such a leader makes no write after its lease has run out.
type leadingContext struct {
	context.Context
	term   *Term
	cancel context.CancelCauseFunc
}

func (l *leadingContext) check() {
	if err := l.term.check(); err != nil {
		l.cancel(err)
	}
}

func (l *leadingContext) Done() <-chan struct{} {
	l.check()
	return l.Context.Done()
}

func (l *leadingContext) Err() error {
	l.check()
	return l.Context.Err()
}

// Value checks the term too. A context that is derived by WithCancel or WithTimeout answers Done and Err by itself,
// but asks its parent for Value, which net/http calls before each request.
func (l *leadingContext) Value(key any) any {
	l.check()
	return l.Context.Value(key)
}
