package history

import (
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/model"
)

// ifTagged returns a comment only if it may have tags, so that others take no memory.
func ifTagged(comment string) string {
	if !strings.Contains(strings.ToLower(comment), "dayahead:") {
		return ""
	}
	return ownText(comment)
}

// applyTags reads those of a job's tags that a history has a column for.
func (in *reading) applyTags(r run, record *model.Record) {
	tags, faults := notation.Tags(r.comment)
	in.takeTags(r.at, tags, len(faults) > 0, record)
}

func (in *reading) takeTags(at place, tags map[string]string, malformed bool, record *model.Record) {
	record.Class = tags["class"]
	if value, ok := tags["checkpoint"]; ok {
		yes, err := parseYesNo(value)
		record.Checkpoint = yes || err != nil && !absent(value) // The name of a signal.
	}
	if value, ok := tags["deadline"]; ok {
		if deadline, err := in.deadline(value, record.Submitted); err == nil {
			record.Deadline = deadline
		} else {
			malformed = true
		}
	}
	if malformed {
		in.note(at, "job with a malformed tag, which was ignored")
	}
}
