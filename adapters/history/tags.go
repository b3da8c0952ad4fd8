package history

import (
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/model"
)

// commentIfTagged returns a comment only if it may have tags, so that others take no memory.
func commentIfTagged(comment string) string {
	if !strings.Contains(strings.ToLower(comment), "dayahead:") {
		return ""
	}
	return copyCell(comment)
}

// applyTags sets a record's class, checkpoint and deadline from the tags in a run's comment.
func (in *reader) applyTags(r run, record *model.Record) {
	tags, faults := notation.Tags(r.comment)
	in.setFromTags(r.at, tags, len(faults) > 0, record)
}

// setFromTags sets a record's class, checkpoint and deadline. malformed says that the job had a tag which could not
// be split into a name and a value.
func (in *reader) setFromTags(at location, tags map[string]string, malformed bool, record *model.Record) {
	record.Class = tags["class"]
	if value, ok := tags["checkpoint"]; ok {
		yes, err := parseYesNo(value)
		record.Checkpoint = yes || err != nil && !isAbsent(value) // Any other word is the name of a signal.
	}
	if value, ok := tags["deadline"]; ok {
		if deadline, err := in.parseDeadline(value, record.Submitted); err == nil {
			record.Deadline = deadline
		} else {
			malformed = true
		}
	}
	if malformed {
		in.note(at, "job with a malformed tag, which was ignored")
	}
}
