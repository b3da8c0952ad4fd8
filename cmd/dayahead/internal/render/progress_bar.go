package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

// ProgressBar shows how far some stages have come that may run side by side, and how long each may still take:
//
//	greedy 45%, about 3s left; dayahead 2%, about 1m38s left
//
// It shows nothing in the first second. On a terminal it then redraws one line every second. Elsewhere it writes a new line,
// at intervals that double up to [longestProgressInterval].
type ProgressBar struct {
	w        io.Writer
	terminal bool
	stop     chan struct{}
	drawing  sync.WaitGroup

	mu     sync.Mutex
	stages []stage
}

// stage is one piece of work. share is how much of it is done, from 0 to 1.
type stage struct {
	name  string
	began time.Time
	share float64
}

// NewProgressBar returns a bar that writes to w until it is closed.
func NewProgressBar(w io.Writer) *ProgressBar {
	b := &ProgressBar{w: w, terminal: IsTerminal(w), stop: make(chan struct{})}
	b.drawing.Go(b.draw)
	return b
}

// Show says that a share of a stage is done. A stage begins with its first call. Any goroutine may call Show.
func (b *ProgressBar) Show(name string, share float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.stages, func(s stage) bool { return s.name == name }); i >= 0 {
		b.stages[i].share = share
	} else {
		b.stages = append(b.stages, stage{name, time.Now(), share})
	}
}

// Close stops the bar, and erases it from a terminal.
func (b *ProgressBar) Close() {
	close(b.stop)
	b.drawing.Wait()
	if b.terminal {
		_, _ = io.WriteString(b.w, clearLine)
	}
}

func (b *ProgressBar) draw() {
	for interval := time.Second; ; {
		select {
		case <-b.stop:
			return
		case <-time.After(interval):
		}
		switch line := b.line(); {
		case b.terminal:
			_, _ = io.WriteString(b.w, clearLine+line)
		case line != "":
			_, _ = fmt.Fprintln(b.w, line)
			interval = min(2*interval, longestProgressInterval)
		}
	}
}

// line describes the stages that are not done. An estimate assumes that the rest goes as fast as the part so far.
func (b *ProgressBar) line() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var parts []string
	for _, s := range b.stages {
		elapsed := time.Since(s.began)
		switch {
		case s.share >= 1:
		case s.share <= 0:
			parts = append(parts, fmt.Sprintf("%s for %s so far", s.name, elapsed.Round(time.Second)))
		default:
			left := time.Duration(float64(elapsed) * (1 - s.share) / s.share)
			parts = append(parts, fmt.Sprintf("%s %d%%, about %s left", s.name, int(100*s.share), max(time.Second, left.Round(time.Second))))
		}
	}
	return strings.Join(parts, "; ")
}
