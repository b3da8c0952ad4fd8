package render

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// clearLine makes a terminal erase its current line.
const clearLine = "\r\x1b[K"

// Progress writes a message that says what is going on. On a terminal it shows the elapsed seconds beside the message,
// and erases the line when done is called.
func Progress(w io.Writer, message string) (done func()) {
	if !IsTerminal(w) {
		_, _ = fmt.Fprintln(w, message)
		return func() {}
	}
	stop := make(chan struct{})
	var counter sync.WaitGroup
	counter.Go(func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for seconds := 0; ; seconds++ {
			_, _ = fmt.Fprintf(w, "%s%s %ds", clearLine, message, seconds)
			select {
			case <-ticker.C:
			case <-stop:
				_, _ = io.WriteString(w, clearLine)
				return
			}
		}
	})
	return func() {
		close(stop)
		counter.Wait()
	}
}

// ProgressBar shows how far each stage of a simulation has come: a policy's replay, or the fit before them.
// It redraws one line on a terminal, and elsewhere writes a new line for each [loggedPercentStep].
type ProgressBar struct {
	w        io.Writer
	terminal bool
	// stage is the present one, began is when it began, and percent is what was last shown of it.
	stage   string
	began   time.Time
	percent int
}

// NewProgressBar returns a bar that writes to w.
func NewProgressBar(w io.Writer) *ProgressBar { return &ProgressBar{w: w, terminal: IsTerminal(w)} }

// Show says that a share, from 0 to 1, of a stage is done.
func (b *ProgressBar) Show(stage string, share float64) {
	percent := int(100 * share)
	if !b.terminal {
		percent -= percent % loggedPercentStep
	}
	if stage != b.stage {
		b.stage = stage
		b.began = time.Now()
	} else if percent == b.percent {
		return
	}
	b.percent = percent
	filled := percent * barWidth / 100
	bar := strings.Repeat("#", filled) + strings.Repeat(".", barWidth-filled)
	line := fmt.Sprintf("%-9s [%s] %3d%% %s", stage, bar, percent, time.Since(b.began).Round(time.Second))
	if !b.terminal {
		line += "\n"
	}
	b.Clear()
	_, _ = io.WriteString(b.w, line)
}

// Clear erases the bar from a terminal.
func (b *ProgressBar) Clear() {
	if b.terminal {
		_, _ = io.WriteString(b.w, clearLine)
	}
}
