package store

import (
	"context"
)

// WhileLeading returns a context that also ends with the present term, if Lead has been called.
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

// leadingContext checks its term whenever one of its methods is called. os/exec and net/http call one before they start
// a command or send a request, so a leader that wakes from a freeze makes no write to a cluster after its lease has run out.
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

// Value checks the term too, since it is the only method that a derived context passes on. net/http calls it before each request.
func (l *leadingContext) Value(key any) any {
	l.check()
	return l.Context.Value(key)
}
