package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
)

// decodeEachJob is like decodeEach, but keeps a job that cannot be read in full, with a Fault. It fails
// only if all are so, since it is then the format that is unknown. With an error, convert still returns the job.
func decodeEachJob[W any](entries []json.RawMessage, convert func(*W) (Job, error)) ([]Job, error) {
	jobs := make([]Job, len(entries))
	faulty := 0
	for i, entry := range entries {
		var wire W
		errShape := json.Unmarshal(entry, &wire)
		if errShape != nil {
			wire = readableFields[W](entry)
		}
		job, errContent := convert(&wire)
		if err := cmp.Or(errShape, errContent); err != nil {
			faulty++
			job.Fault, job.ID = explain(err, entry).Error(), cmp.Or(job.ID, fmt.Sprintf("jobs[%d]", i))
			if len(job.States) == 0 {
				job.States = []string{"UNKNOWN"}
			}
		}
		jobs[i] = job
	}
	if faulty > 0 && faulty == len(jobs) {
		return nil, fmt.Errorf("jobs[0]: %s", jobs[0].Fault)
	}
	return jobs, nil
}

// readableFields decodes an object without the fields whose shape is unknown.
func readableFields[W any](entry json.RawMessage) (wire W) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(entry, &fields) != nil {
		return wire
	}
	decode := func(fields map[string]json.RawMessage, into *W) error {
		object, _ := json.Marshal(fields) // they were just decoded
		return json.Unmarshal(object, into)
	}
	maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool {
		return decode(map[string]json.RawMessage{name: value}, new(W)) != nil
	})
	_ = decode(fields, &wire) // each that is left can be read
	return wire
}
