// Package shell writes a command as a line that a POSIX shell reads back as the same words.
package shell

import (
	"regexp"
	"strings"
)

// plainWord matches a word that a shell takes as it is, without quotes.
var plainWord = regexp.MustCompile(`^[\w=,:./+@%-]+$`)

// Line joins words into a line for a shell, with quotes where they are needed.
func Line(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
