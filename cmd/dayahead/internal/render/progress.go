package render

import (
	"fmt"
	"io"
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
