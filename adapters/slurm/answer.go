package slurm

import (
	"bytes"
	"fmt"

	"github.com/dustin/go-humanize"
)

// answerBuffer collects a reply or a tool's output, and fails the write that would take it beyond maxAnswerBytes.
type answerBuffer struct {
	text bytes.Buffer
	// err keeps that failure, since the command that was cut off reports only a broken pipe.
	err error
}

func (a *answerBuffer) Write(p []byte) (int, error) {
	if int64(a.text.Len())+int64(len(p)) > maxAnswerBytes {
		a.err = fmt.Errorf("the answer is larger than the limit of %s; check that it is Slurm's",
			humanize.IBytes(uint64(maxAnswerBytes)))
		return 0, a.err
	}
	return a.text.Write(p)
}
