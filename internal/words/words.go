// Package words has the phrases that the reasons for a job's wait share.
package words

import (
	"fmt"
	"time"
)

// Count returns "no node", "1 node" or "2 nodes".
func Count(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Needs says what a gang asks for.
func Needs(nodes, gpusPerNode int) string {
	if nodes == 1 {
		return "it needs a node with " + Count(gpusPerNode, "free GPU")
	}
	return fmt.Sprintf("it needs %s with %s each", Count(nodes, "node"), Count(gpusPerNode, "free GPU"))
}

// Time returns a time to the minute, in UTC.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }
