package record

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"dayahead/adapters/internal/slurmjson"
)

// Step is what accounting has of one step of a job. Slurm keeps each task's peak, and adds up the tasks.
type Step struct {
	// Job is as [Job.ID]. Name is a number, "batch" or "extern".
	Job, Name      string
	Started, Ended time.Time
	// Utilisation is in percent of one GPU, and Memory in bytes.
	Utilisation, Memory Number
}

// StepColumns are those with which "sacct --noheader --parsable2 --noconvert" must be run for [DecodeSteps].
const StepColumns = "JobID,JobIDRaw,Start,End,TRESUsageInTot,TRESUsageInMax"

// DecodeSteps passes over the lines of whole jobs.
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
			job, _, _ = strings.Cut(row[1], ".") // a component of a het job goes by its own number
		}
		started, errStart := epoch(row[2])
		ended, errEnd := epoch(row[3])
		if err := cmp.Or(errStart, errEnd); err != nil {
			return nil, fmt.Errorf("step %s: %w", row[0], err)
		}
		steps = append(steps, newStep(job, name, started, ended, row[4], row[5]))
	}
	return steps, nil
}

// newStep takes the busiest task's figure where the total is less, since that total is then not of peaks.
func newStep(job, name string, started, ended time.Time, total, most string) Step {
	peak := func(key string) Number {
		sum, one := countIn(total, key), countIn(most, key)
		if one.Value > sum.Value {
			return one
		}
		return sum
	}
	return Step{Job: job, Name: name, Started: started, Ended: ended, Utilisation: peak("gres/gpuutil"), Memory: peak("gres/gpumem")}
}

type jsonStep struct {
	// ID is "4711.batch", and an object before 23.02.
	Step struct{ ID any }
	Time struct{ Start, End Number }
	TRES struct {
		Requested struct{ Total, Max slurmjson.TRES }
	}
}

func (s *jsonStep) record(job string) Step {
	id, _ := s.Step.ID.(string)
	_, name, _ := strings.Cut(id, ".")
	return newStep(job, name, s.Time.Start.Time(), s.Time.End.Time(), s.TRES.Requested.Total.String(), s.TRES.Requested.Max.String())
}
