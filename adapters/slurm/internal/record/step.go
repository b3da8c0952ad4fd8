package record

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"dayahead/adapters/internal/slurmjson"
)

// Step is what accounting has of one step of a job. Its figures are upper bounds: Slurm keeps each task's peak, and
// adds up the tasks.
type Step struct {
	// Job is the id of the step's job, such as "4711" or "4711_3". Name is a number, "batch" or "extern".
	Job, Name      string
	Started, Ended time.Time
	// Utilisation is in percent of one GPU, and Memory is GPU memory in bytes. Each is unset if it was not measured.
	Utilisation, Memory Number
}

// StepColumns are those with which "sacct --noheader --parsable2 --noconvert" must be run for [DecodeSteps].
const StepColumns = "JobID,JobIDRaw,Start,End,TRESUsageInTot,TRESUsageInMax"

// DecodeSteps reads the steps in sacct's output, and skips the lines of whole jobs. A row's cells are in the order of
// [StepColumns].
func DecodeSteps(output string) ([]Step, error) {
	rows, err := decodeLines(output, StepColumns, func(row []string) []string { return row })
	if err != nil {
		return nil, err
	}
	var steps []Step
	for _, row := range rows {
		job, name, isStep := strings.Cut(row[0], ".")
		if !isStep {
			continue
		}
		if !strings.Contains(job, "_") {
			job, _, _ = strings.Cut(row[1], ".") // A component of a heterogeneous job goes by its own number.
		}
		started, errStart := parseEpoch(row[2])
		ended, errEnd := parseEpoch(row[3])
		if err := cmp.Or(errStart, errEnd); err != nil {
			return nil, fmt.Errorf("step %s: %w", row[0], err)
		}
		steps = append(steps, newStep(job, name, started, ended, row[4], row[5]))
	}
	return steps, nil
}

// newStep makes a step from two TRES lists: total has the sum over its tasks, and busiest the highest of any task.
// A total that is below the busiest task's figure cannot be a sum of peaks, so that task's figure is taken instead.
func newStep(job, name string, started, ended time.Time, total, busiest string) Step {
	peak := func(key string) Number {
		sum := countIn(total, key)
		one := countIn(busiest, key)
		if one.Value > sum.Value {
			return one
		}
		return sum
	}
	return Step{
		Job:         job,
		Name:        name,
		Started:     started,
		Ended:       ended,
		Utilisation: peak("gres/gpuutil"),
		Memory:      peak("gres/gpumem"),
	}
}

// jsonStep is a step of a job in the JSON of accounting, which files what a step used under "requested".
type jsonStep struct {
	// Step.ID is a string such as "4711.batch", but an object before 23.02.
	Step struct{ ID any }
	Time struct{ Start, End Number }
	TRES struct {
		Requested struct{ Total, Max slurmjson.TRES }
	}
}

func (s *jsonStep) record(job string) Step {
	id, _ := s.Step.ID.(string)
	_, name, _ := strings.Cut(id, ".")
	used := s.TRES.Requested
	return newStep(job, name, s.Time.Start.Time(), s.Time.End.Time(), used.Total.String(), used.Max.String())
}
