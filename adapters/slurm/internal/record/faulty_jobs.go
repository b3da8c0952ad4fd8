package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
)

// decodeEachJob decodes each entry into the JSON struct W, and converts it to a Job. It keeps a job that cannot be
// read in full, and says why in the job's Fault. One odd job thus does not hide the queue. It fails only if every job
// has a fault, or each of the first maxFirstFaulty, since the format is then unknown. convert must return what it could
// read even when it returns an error.
func decodeEachJob[W any](entries []json.RawMessage, convert func(*W) (Job, error)) ([]Job, error) {
	jobs := []Job{}
	faulty := 0
	for i, entry := range entries {
		var decoded W
		errShape := json.Unmarshal(entry, &decoded)
		if errShape != nil {
			decoded = readableFields[W](entry)
		}
		job, errContent := convert(&decoded)
		if err := cmp.Or(errShape, errContent); err != nil {
			faulty++
			job.Fault = explainJSONError(err, entry).Error()
			job.ID = cmp.Or(job.ID, fmt.Sprintf("jobs[%d]", i))
			if len(job.States) == 0 {
				job.States = []string{"UNKNOWN"}
			}
		}
		jobs = append(jobs, job)
		if faulty == len(jobs) && faulty == min(len(entries), maxFirstFaulty) {
			return nil, fmt.Errorf("jobs[0]: %s", jobs[0].Fault)
		}
	}
	return jobs, nil
}

// readableFields decodes a JSON object into W, leaving out each top-level field whose shape is unknown.
func readableFields[W any](entry json.RawMessage) (decoded W) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(entry, &fields) != nil {
		return decoded
	}
	decode := func(fields map[string]json.RawMessage, into *W) error {
		object, _ := json.Marshal(fields) // The fields were just decoded, so they can be encoded.
		return json.Unmarshal(object, into)
	}
	maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool {
		return decode(map[string]json.RawMessage{name: value}, new(W)) != nil
	})
	_ = decode(fields, &decoded) // Each remaining field was decoded above.
	return decoded
}
