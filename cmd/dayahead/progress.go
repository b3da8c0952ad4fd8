package main

import (
	"fmt"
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
