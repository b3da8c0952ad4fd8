package history

import (
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/model"
	"dayahead/model/input"
)

// isTagged reports whether a comment may have tags.
func isTagged(comment string) bool { return strings.Contains(strings.ToLower(comment), "dayahead:") }

// commentIfTagged returns a comment only if it may have tags, so that others take no memory.
func commentIfTagged(comment string) string {
	if !isTagged(comment) {
		return ""
	}
	return input.ToUTF8(comment)
}

// applyTags sets a job's class, checkpoint and deadline from the tags in its comment.
func (in *reader) applyTags(job *run) {
	tags, faults := notation.Tags(job.comment)
	in.setFromTags(job.at, tags, len(faults) > 0, &job.Record)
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
