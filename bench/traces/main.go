// Traces turns public job traces into histories for dayahead simulate.
//
//	DAYAHEAD_TESTDATA=DIR go run ./bench/traces OUT
//
// It writes chronus.csv, philly14.csv, philly30.csv and theta14.csv to the folder OUT.
// docs/history.md says how each is made, and whom to credit.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"dayahead/adapters/history"
	"dayahead/model"
)

const day = 24 * time.Hour

func main() {
	if err := run(os.Getenv("DAYAHEAD_TESTDATA"), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "traces:", err)
		os.Exit(1)
	}
}

func run(dataDir string, args []string) error {
	if dataDir == "" || len(args) != 1 {
		return errors.New("usage: DAYAHEAD_TESTDATA=DIR go run ./bench/traces OUT")
	}
	if err := os.MkdirAll(args[0], 0o750); err != nil {
		return err
	}
	for _, out := range []struct {
		name string
		from trace
		// span is the length of the busiest stretch to keep. Zero keeps the whole trace.
		span time.Duration
	}{
		{"chronus.csv", chronus, 0},
		{"philly14.csv", philly, 14 * day},
		{"philly30.csv", philly, 30 * day},
		{"theta14.csv", theta, 14 * day},
	} {
		records, err := out.from.read(dataDir)
		if err != nil {
			return err
		}
		if out.span > 0 {
			records = busiest(records, out.span)
		}
		if err := write(filepath.Join(args[0], out.name), records); err != nil {
			return err
		}
		fmt.Printf("%s: %d jobs from %s, %.0f GPU-hours\n",
			out.name, len(records), records[0].Submitted.Format(time.RFC3339), gpuHours(records))
	}
	return nil
}

func write(path string, records []model.Record) error {
	var text bytes.Buffer
	if err := history.Write(&text, records); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}

// busiest returns the jobs of the stretch of length span in which the most GPU-hours were submitted. The stretch
// begins with a submission. records must be sorted by submission.
func busiest(records []model.Record, span time.Duration) []model.Record {
	var best []model.Record
	// hours is the GPU-hours of records[start:end], a window that slides over the trace.
	var bestHours, hours float64
	end := 0
	for start, first := range records {
		for ; end < len(records) && records[end].Submitted.Sub(first.Submitted) < span; end++ {
			hours += gpuHours(records[end : end+1])
		}
		if hours > bestHours {
			best, bestHours = records[start:end], hours
		}
		hours -= gpuHours(records[start : start+1])
	}
	return best
}

func gpuHours(records []model.Record) (hours float64) {
	for _, r := range records {
		hours += float64(r.GPUs) * r.Runtime.Hours()
	}
	return hours
}
