package history

import "fmt"

// Note counts the rows that were left out, or read on an assumption, for one reason.
type Note struct {
	// Skipped says that the rows gave no record.
	Skipped bool   `json:"skipped"`
	Text    string `json:"text"`
	Count   int    `json:"count"`
	// First is where it first happened, such as "line 12".
	First string `json:"first,omitzero"`
}

// String gives the note as a line for a person.
func (n Note) String() string {
	text := fmt.Sprintf("%d × %s", n.Count, n.Text)
	if n.Skipped {
		text = "skipped " + text
	}
	if n.First != "" {
		text += " (first: " + n.First + ")"
	}
	return text
}
