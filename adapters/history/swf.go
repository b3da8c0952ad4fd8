package history

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/model/input"
)

// The positions of the fields of the Standard Workload Format that are read, counted from 0. A field's value is -1 if
// it is unknown, and its times are in seconds. swfFields is the number of fields in a line.
const (
	swfID                  = 0
	swfSubmit              = 1
	swfWait                = 2
	swfRuntime             = 3
	swfProcessors          = 4
	swfRequestedProcessors = 7
	swfLimit               = 8
	swfStatus              = 10
	swfUser                = 11
	swfGroup               = 12
	swfProgram             = 13
	swfFields              = 18
)

// looksLikeSWF reports whether the first line, apart from comments, is a job in the Standard Workload Format.
func looksLikeSWF(head []string) bool {
	for _, line := range head {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, ";") {
			_, err := swfValues(strings.Fields(line))
			return err == nil
		}
	}
	return false
}

// readSWF reads the Standard Workload Format: a job on each line, and comments after a semicolon. Submissions count
// seconds from the comment UnixStartTime, or else from 1970.
func (in *reader) readSWF() error {
	origin := time.Unix(0, 0).UTC()
	for {
		line, err := in.nextLine()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		in.guard.rowEnded()
		at := location{line: in.line}
		line, comment, _ := strings.Cut(line, ";")
		fields := strings.Fields(line)
		name, value, _ := strings.Cut(comment, ":")
		if len(fields) > 0 {
			in.guard.jobRead()
			err = in.readSWFJob(at, fields, origin)
		} else if columnName(name) == "unixstarttime" {
			origin, err = swfOrigin(strings.TrimSpace(value))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", at, err)
		}
	}
}

// swfOrigin reads the value of UnixStartTime, which is -1 if it is unknown.
func swfOrigin(text string) (time.Time, error) {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < -1 || value >= maxEpochSeconds {
		return time.Time{}, fmt.Errorf("UnixStartTime: %q is not epoch seconds; correct or remove the line", text)
	}
	return time.Unix(max(0, value), 0).UTC(), nil
}

// swfValues reads a line's fields as numbers.
func swfValues(fields []string) (values [swfFields]float64, err error) {
	if len(fields) < swfFields {
		return values, fmt.Errorf("there are %d fields, and SWF has %d; complete the line or remove it",
			len(fields), swfFields)
	}
	for i := range values {
		values[i], err = strconv.ParseFloat(fields[i], 64)
		if err != nil || math.IsNaN(values[i]) {
			return values, fmt.Errorf("field %d: %q is not a number; write -1 if it is unknown", i+1, fields[i])
		}
	}
	return values, nil
}

// readSWFJob adds the job on one line to the history, or notes why it is left out.
func (in *reader) readSWFJob(at location, fields []string, origin time.Time) error {
	v, err := swfValues(fields)
	if err != nil {
		return err
	}
	processors := v[swfProcessors]
	if processors <= 0 {
		processors = v[swfRequestedProcessors]
	}
	switch {
	case v[swfStatus] >= 2 && v[swfStatus] <= 4: // These mark one run of a job that was checkpointed or swapped out.
		in.skip(at, "part of a job that also has a line of its own")
		return nil
	case v[swfSubmit] < 0 || v[swfRuntime] < 0 || processors <= 0:
		in.skip(at, "job whose submission, run time or size is unknown")
		return nil
	}
	if in.options.GPUsPerProcessor == 0 {
		in.note(at, "job whose processors were each taken as one GPU; give --gpus-per-processor to change that")
	} else {
		processors *= in.options.GPUsPerProcessor
	}
	if processors > maxGPUs {
		return fmt.Errorf("%.0f GPUs are more than %d; check the GPUs per processor", processors, maxGPUs)
	}
	var times [swfFields]time.Duration
	for _, i := range []int{swfSubmit, swfWait, swfRuntime, swfLimit} {
		// A submission may be in epoch seconds, which would exceed the 50 years that durationOfSeconds allows.
		if i == swfSubmit && v[i] < math.MaxUint32 {
			times[i] = time.Duration(v[i]) * time.Second
		} else if times[i], err = durationOfSeconds(max(0, v[i])); err != nil {
			return fmt.Errorf("field %d: %w", i+1, err)
		}
	}
	// label returns a field's text, or "" if the field is unknown.
	label := func(i int) string {
		if v[i] < 0 {
			return ""
		}
		return input.ToUTF8(fields[i])
	}
	// The tolerance keeps the rounding error of a product such as 100 × 0.07 from adding a GPU.
	gpus := max(1, int(math.Ceil(processors-1e-9)))
	r := model.Record{
		ID:        input.ToUTF8(fields[swfID]),
		Submitted: origin.Add(times[swfSubmit]),
		GPUs:      gpus,
		Runtime:   times[swfRuntime],
		Limit:     times[swfLimit],
		User:      label(swfUser),
		Team:      label(swfGroup),
		Name:      label(swfProgram),
	}
	if v[swfWait] >= 0 {
		r.Started = r.Submitted.Add(times[swfWait])
	}
	return in.keep(at, r)
}
