package lever

import (
	"regexp"
	"strings"
)

// plainWord matches a word that a shell takes as it is, without quotes.
var plainWord = regexp.MustCompile(`^[\w=,:./+@%-]+$`)

// ShellLine joins words into a line for a shell, with quotes where they are needed.
func ShellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
