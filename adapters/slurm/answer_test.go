package slurm_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm"
)

func TestAnAnswerWithoutEndFailsTheRead(t *testing.T) {
	jobs := unzipped(t, "testdata/22.05/jobs.json.gz")
	slurm.LimitAnswers(t, len(jobs))
	_, err := faultyREST(t, "none", nil).Read(t.Context(), time.Time{})
	require.NoError(t, err, "an answer of just the limit")

	_, err = faultyREST(t, "jobs", func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, jobs)
		}
	}).Read(t.Context(), time.Time{})
	assert.ErrorContains(t, err, "/jobs: the answer is larger than the limit")

	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "scontrol"), []byte("#!/bin/sh\nwhile echo "+strings.Repeat("x", 1000)+"; do :; done\n"), 0o700))
	reader, err := slurm.NewReader(slurm.Options{BinDir: dir})
	require.NoError(t, err)
	_, err = reader.Read(t.Context(), time.Time{})
	assert.ErrorContains(t, err, "scontrol show config: the answer is larger than the limit")
}
