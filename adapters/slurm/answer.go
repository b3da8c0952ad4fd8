package slurm

import (
	"bytes"
	"fmt"

	"github.com/dustin/go-humanize"
)

const maxTopologyBytes = 16 << 20

// maxAnswerBytes bounds what Slurm says at once, live or saved. A job takes some 10 kB of JSON.
// It is a variable for the tests' sake.
var maxAnswerBytes int64 = 2 << 30

// answer collects a reply or a tool's output, and fails the write that would make it too large.
type answer struct {
	text bytes.Buffer
	err  error
}

func (a *answer) Write(p []byte) (int, error) {
	if int64(a.text.Len())+int64(len(p)) > maxAnswerBytes {
		a.err = fmt.Errorf("the answer is larger than the limit of %s; check that it is Slurm's", humanize.IBytes(uint64(maxAnswerBytes)))
		return 0, a.err
	}
	return a.text.Write(p)
}
