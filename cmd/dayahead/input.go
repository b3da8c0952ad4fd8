package main

import (
	"errors"
	"io"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"dayahead/model"
)

// stdinPath stands for standard input wherever a file is read.
const stdinPath = "-"

// readFrom parses a file, or standard input. Its errors name the file.
func readFrom[T any](cmd *cobra.Command, path string, parse func(io.Reader) (T, error)) (value T, err error) {
	from := cmd.InOrStdin()
	if path != stdinPath {
		file, err := os.Open(path)
		if err != nil {
			return value, inFile(path, errors.Unwrap(err)) // Unwrapped, so that the path is not named twice.
		}
		defer file.Close()
		from = file
	}
	value, err = parse(from)
	return value, inFile(path, err)
}

// inFile puts a file's name before each line of an error. It returns nil for nil.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	if path == stdinPath {
		path = "standard input"
	}
	return errors.New(path + ": " + strings.ReplaceAll(err.Error(), "\n", "\n"+path+": "))
}

// stdinOnce returns an error if more than one of the paths stands for standard input, which can be read only once.
func stdinOnce(paths ...string) error {
	seen := false
	for _, path := range paths {
		if path == stdinPath && seen {
			return errors.New("only one file can come from standard input; give the other by its name")
		}
		seen = seen || path == stdinPath
	}
	return nil
}

// readSnapshot reads a valid snapshot, and prints its warnings.
func readSnapshot(cmd *cobra.Command, path string) (model.Snapshot, error) {
	snapshot, err := readFrom(cmd, path, model.ReadSnapshot)
	if err == nil {
		warn(cmd, snapshot.Warnings()...)
	}
	return snapshot, err
}

func readPlan(cmd *cobra.Command, path string) (model.Plan, error) {
	return readFrom(cmd, path, model.ReadPlan)
}

// withProgress returns a reader that reports the share of r that has been read. The share stays 0 unless r is a file
// whose size is known.
func withProgress(r io.Reader, report func(share float64)) io.Reader {
	counter := &shareCounter{size: math.Inf(1), report: report}
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			counter.size = float64(info.Size())
		}
	}
	report(0)
	return io.TeeReader(r, counter)
}

// shareCounter counts the bytes that are written to it, and reports them as a share of size.
type shareCounter struct {
	written, size float64
	report        func(share float64)
}

func (c *shareCounter) Write(p []byte) (int, error) {
	c.written += float64(len(p))
	c.report(c.written / c.size)
	return len(p), nil
}
