package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
)

// showProgress says on standard error what is going on, and on a terminal counts the seconds until
// done is called.
func showProgress(cmd *cobra.Command, doing string) (done func()) {
	if !isTerminal(cmd.ErrOrStderr()) {
		cmd.PrintErrln(doing)
		return func() {}
	}
	const clearLine = "\r\x1b[K"
	stop := make(chan struct{})
	var shown sync.WaitGroup
	shown.Go(func() {
		tick := time.NewTicker(time.Second)
		defer tick.Stop()
		for seconds := 0; ; seconds++ {
			cmd.PrintErr(fmt.Sprintf("%s%s %ds", clearLine, doing, seconds))
			select {
			case <-tick.C:
			case <-stop:
				cmd.PrintErr(clearLine)
				return
			}
		}
	})
	return func() {
		close(stop)
		shown.Wait()
	}
}

// progressBar draws a bar on a terminal, and elsewhere writes a line for each quarter.
type progressBar struct {
	w        io.Writer
	terminal bool
	policy   string
	began    time.Time
	percent  int
}

func newProgressBar(w io.Writer) *progressBar { return &progressBar{w: w, terminal: isTerminal(w)} }

func (b *progressBar) show(policy string, share float64) {
	const width = 25
	percent := int(100 * share)
	if !b.terminal {
		percent -= percent % 25
	}
	if policy != b.policy {
		b.policy, b.began = policy, time.Now()
	} else if percent == b.percent {
		return
	}
	b.percent = percent
	filled := percent * width / 100
	line := fmt.Sprintf("%-9s [%s%s] %3d%% %s", policy, strings.Repeat("#", filled), strings.Repeat(".", width-filled),
		percent, time.Since(b.began).Round(time.Second))
	if b.clear(); !b.terminal {
		line += "\n"
	}
	_, _ = io.WriteString(b.w, line)
}

func (b *progressBar) clear() {
	if b.terminal {
		_, _ = io.WriteString(b.w, "\r\x1b[K")
	}
}
