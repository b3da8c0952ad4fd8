package slurm

import "testing"

// LimitAnswers lowers the limit for one test, which must not run in parallel.
func LimitAnswers(t *testing.T, bytes int) {
	was := maxAnswerBytes
	t.Cleanup(func() { maxAnswerBytes = was })
	maxAnswerBytes = int64(bytes)
}
