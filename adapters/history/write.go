package history

import (
	"encoding/csv"
	"io"
	"iter"
	"slices"
	"strconv"
	"time"

	"dayahead/model"
)

// Write writes records as the CSV that [Read] reads, with times in UTC and durations in seconds.
func Write(w io.Writer, records []model.Record) error { return WriteStream(w, slices.Values(records)) }

// WriteStream is [Write] for the records of a [Stream].
func WriteStream(w io.Writer, records iter.Seq[model.Record]) error {
	out := csv.NewWriter(w)
	if err := out.Write(csvHeader); err != nil {
		return err
	}
	for r := range records {
		err := out.Write([]string{
			r.ID,
			formatTime(r.Submitted),
			strconv.Itoa(r.GPUs),
			formatSeconds(r.Runtime),
			unlessZero(r.Limit, formatSeconds),
			r.Team,
			r.User,
			r.Name,
			r.Class,
			formatTime(r.Deadline),
			strconv.FormatBool(r.Checkpoint),
			unlessZero(r.Nodes, strconv.Itoa),
			r.Site,
			formatTime(r.Started),
			r.QOS,
			r.Partition,
			r.GPUType,
			r.State,
			strconv.FormatBool(r.Preempted),
		})
		if err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func formatSeconds(d time.Duration) string {
	return strconv.FormatFloat(float64(d.Microseconds())/1e6, 'f', -1, 64)
}

// unlessZero formats a value, or returns an empty cell for zero.
func unlessZero[T time.Duration | int](value T, format func(T) string) string {
	if value == 0 {
		return ""
	}
	return format(value)
}
