// Package excerpt shortens text that came from outside, so that a message or a name can quote it.
package excerpt

import "strings"

// maxBytes is the longest excerpt, without its dots. It is about one line of a terminal.
const maxBytes = 80

// Of returns text as it is if it has at most 80 bytes, and otherwise its beginning followed by "...".
// The cut never leaves half a character.
func Of(text string) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "..."
}
