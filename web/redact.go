package web

import (
	"slices"

	"dayahead/web/internal/access"
	"dayahead/web/internal/view"
)

// summaryFor returns a plan's summary with only the messages that the reader may see.
func summaryFor(reader access.Reader, summary view.Summary) view.Summary {
	summary.Errors, summary.Warnings = messagesFor(reader, summary.Errors, summary.Warnings)
	return summary
}

// withheld is what a reader who is limited to some teams gets in place of an error, which may name other teams' jobs.
const withheld = "an operator can see the cause"

// causeFor returns an error's text, unless it is withheld from the reader.
func causeFor(reader access.Reader, err error) string {
	if reader.Limited {
		return withheld
	}
	return err.Error()
}

// messagesFor returns a cycle's errors and warnings as the reader may see them. A limited reader learns only whether
// there was any error.
func messagesFor(reader access.Reader, faults, warnings []string) ([]string, []string) {
	if !reader.Limited {
		return faults, warnings
	}
	return slices.Repeat([]string{withheld}, min(1, len(faults))), nil
}
